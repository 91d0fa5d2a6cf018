#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "app/analysis/diffusion.hpp"
#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/deferred_stop.hpp"
#include "app/cli/dry_run.hpp"
#include "app/cli/pacer.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/tables.hpp"
#include "app/config/config.hpp"
#include "app/io/new_file.hpp"
#include "app/io/recorder.hpp"
#include "app/io/run_directory.hpp"
#include "app/io/summary.hpp"
#include "app/start/initial_system.hpp"

namespace perrin {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Takes the run's steps and writes its frames. Returns the seconds that the steps took. After
/// SIGINT or SIGTERM it closes the files and the process ends.
double take_steps(const Config& config, const System& system, Simulation& simulation,
                  DiffusionMeter& diffusion, Console& console) {
  const std::uint64_t steps = config.run.steps;
  const DeferredStop stop;
  Recorder recorder(config, system);
  Progress progress(console, steps);
  Pacer pacer;

  recorder.observe(simulation);
  const Clock::time_point start = Clock::now();
  while (simulation.step() < steps && !DeferredStop::requested()) {
    const std::uint64_t step = simulation.step();
    const std::uint64_t until = std::min(
        {steps, step + pacer.chunk(), recorder.next_stop(step), diffusion.next_stop(step)});
    const Clock::time_point chunk_start = Clock::now();
    simulation.advance(until - step);
    pacer.record(until - step, seconds_since(chunk_start));

    recorder.observe(simulation);
    diffusion.observe(simulation);
    progress.update(until, seconds_since(start));
  }
  const double seconds = seconds_since(start);

  recorder.finish();
  if (DeferredStop::requested()) {
    console.note(fmt::format("stopped at step {}; the output so far is in {}", simulation.step(),
                             config.output.directory.string()));
  }
  return seconds;
}

void run(const Config& config) {
  const std::filesystem::path& directory = config.output.directory;
  Console console;
  const Machine machine =
      assemble_machine(config.compute, CacheAccess::kReadWrite, console.notifier());
  const System system = make_initial_system(config, console.notifier());
  const SimulationSettings settings = simulation_settings(config);
  Simulation simulation(machine, system, settings, console.notifier());
  DiffusionMeter diffusion(system, settings, config.run.steps);

  // Nothing is written until every setting has been accepted.
  claim_run_directory(directory, to_yaml(config));
  console.release_notes();
  console.note(fmt::format("running {} particles for {} steps into {}", system.positions.size(),
                           config.run.steps, directory.string()));
  const double seconds = take_steps(config, system, simulation, diffusion, console);

  const Summary summary{.particles = system.positions.size(),
                        .steps = config.run.steps,
                        .seed = config.run.seed,
                        .ms_per_step = 1e3 * seconds / static_cast<double>(config.run.steps),
                        .ms_per_product = std::nullopt,
                        .engine = simulation.report(),
                        .diffusion = diffusion.result(),
                        .scan = std::nullopt};
  write_new_file(directory / kSummaryFile, to_json(summary));
  print_summary(summary);
  print_row("output", directory.string());
}

}  // namespace

void run_command(const RunOptions& options) {
  Config config = load_config(options.config, options.overrides);
  if (options.directory) config.output.directory = *options.directory;
  try {
    require_no_run_in(config.output.directory);
    (options.dry_run ? dry_run : run)(config);
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
}

}  // namespace perrin
