#include <fmt/core.h>

#include <optional>
#include <utility>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/deferred_stop.hpp"
#include "app/cli/dry_run.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/tables.hpp"
#include "app/config/config.hpp"
#include "app/io/run_directory.hpp"
#include "app/run/driver.hpp"
#include "app/run/keeper.hpp"
#include "app/start/initial_system.hpp"
#include "core/device/stage_clock.hpp"

namespace perrin {
namespace {

void print_results(const RunResult& result, const std::string& directory) {
  for (const Summary& stage : result.summaries) {
    if (!stage.stage_name.empty()) print_row("stage", stage.stage_name);
    print_summary(stage);
    if (!stage.stage_name.empty()) fmt::print("\n");
  }
  print_row("output", directory);
}

int run(const Config& config, std::optional<SavedRun> saved, const Stopwatch& since_start) {
  const std::string directory = config.output.directory.string();
  Console console;
  const Machine machine =
      assemble_machine(machine_settings(config), CacheAccess::kReadWrite, console.notifier());
  std::optional<System> start;
  if (!saved) start = make_initial_system(config, console.notifier());
  const std::size_t particles = (saved ? saved->checkpoint.start : *start).positions.size();

  std::optional<Progress> progress;
  std::uint64_t steps = 0;
  bool has_advanced = false;
  RunControl control;
  control.directory = directory;
  control.notify = console.notifier();
  control.on_accepted = defer_stop_signals;
  control.on_stage = [&](const Config& stage, std::uint64_t step) {
    console.release_notes();
    console.note(fmt::format("{}{} {} particles for {} steps into {}",
                             config.stages.empty() ? "" : "stage " + stage.stage_name + ": ",
                             step == 0 ? "running" : fmt::format("resuming at step {}:", step),
                             particles, stage.run.steps, directory));
    progress.emplace(console);
    steps = stage.run.steps;
  };
  control.on_progress = [&](std::uint64_t step, double seconds) {
    has_advanced = true;
    progress->update(step, steps, seconds);
  };
  // However short its limit, a job that is started again and again gets somewhere.
  control.should_stop = [&] {
    return stop_signal() != 0 || (has_advanced && since_start.elapsed() / 1e3 >=
                                                      config.run.wall_seconds.value_or(HUGE_VAL));
  };

  const RunResult result = saved ? Driver(config, machine, control, std::move(*saved)).run()
                                 : run_simulation(config, machine, std::move(*start), control);
  console.release_notes();
  if (result.complete) {
    print_results(result, directory);
    return kDone;
  }
  console.note(fmt::format("stopped at step {}{}; --resume goes on from the checkpoint in {}",
                           result.steps, stop_signal() != 0 ? "" : ", at run.wall_time",
                           directory));
  return stop_signal() != 0 ? kStoppedBySignal + stop_signal() : kOutOfTime;
}

}  // namespace

int run_command(const RunOptions& options) {
  const Stopwatch since_start;
  Config config = load_config(options.config, options.overrides, start_file_for(options.resume));
  if (options.directory) config.output.directory = *options.directory;
  const std::filesystem::path directory = config.output.directory;
  try {
    std::optional<SavedRun> saved =
        options.resume ? open_saved_run(directory, config) : std::nullopt;
    if (!saved) require_no_run_in(directory);
    if (saved && is_complete(directory, config, saved->checkpoint)) {
      fmt::print(stderr, "perrin: the run in {} is complete\n", directory.string());
      return kDone;
    }
    if (!options.dry_run) return run(config, std::move(saved), since_start);
    dry_run(config);
    return kDone;
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
}

}  // namespace perrin
