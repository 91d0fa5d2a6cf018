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
#include "app/start/initial_system.hpp"

namespace perrin {
namespace {

void run(const Config& config) {
  const std::string directory = config.output.directory.string();
  Console console;
  const Machine machine =
      assemble_machine(machine_settings(config), CacheAccess::kReadWrite, console.notifier());
  System system = make_initial_system(config, console.notifier());

  std::optional<DeferredStop> stop;  // once the files are closed, a signal ends the process
  std::optional<Progress> progress;
  RunControl control;
  control.directory = directory;
  control.notify = console.notifier();
  control.on_stage = [&, particles = system.positions.size()](const Config& stage) {
    if (!stop) stop.emplace();
    console.release_notes();
    console.note(fmt::format("{}running {} particles for {} steps into {}",
                             config.stages.empty() ? "" : "stage " + stage.stage_name + ": ",
                             particles, stage.run.steps, directory));
    progress.emplace(console, stage.run.steps);
  };
  control.on_progress = [&](std::uint64_t step, double seconds) {
    progress->update(step, seconds);
  };
  control.should_stop = DeferredStop::requested;

  const RunResult result = run_simulation(config, machine, std::move(system), control);
  if (!result.summary) {
    console.note(
        fmt::format("stopped at step {}; the output so far is in {}", result.steps, directory));
    return;
  }
  if (config.stages.empty()) print_summary(*result.summary);
  for (const Summary& stage : result.summary->stages) {
    print_row("stage", stage.stage_name);
    print_summary(stage);
    fmt::print("\n");
  }
  print_row("output", directory);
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
