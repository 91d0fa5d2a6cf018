#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "app/cli/commands.hpp"
#include "app/cli/deferred_stop.hpp"
#include "app/cli/tables.hpp"
#include "app/config/yaml.hpp"
#include "app/io/directory_lock.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "app/sweep/local.hpp"
#include "app/sweep/results.hpp"
#include "app/sweep/slurm.hpp"

namespace perrin {
namespace {

using Queue = std::map<std::string, std::string>;

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_columns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) fmt::print("{:<{}}", row[i], widths[i]);
    fmt::print("\n");
  }
  fmt::print("\n");
}

void print_points(const sweep::Manifest& manifest, const sweep::Results& results) {
  std::vector<std::vector<std::string>> rows{manifest.keys()};
  rows[0].insert(rows[0].end(), {"replicas", "short-time D", "long-time D"});
  for (std::size_t i = 0; i < results.points.size(); ++i) {
    const auto& [replicas, means] = results.points[i];
    std::vector<std::string>& row = rows.emplace_back(manifest.points[i].values);
    row.push_back(std::to_string(replicas));
    for (const char* name : {"short_time_diffusion", "long_time_diffusion"})
      row.push_back(means.contains(name) ? with_error(means.at(name)) : "-");
  }
  print_columns(rows);
}

void print_missing(const sweep::Plan& plan, const std::vector<sweep::Task>& tasks) {
  const sweep::Manifest& manifest = plan.manifest();
  std::vector<int> missing(manifest.points.size());
  for (const sweep::Task& task : tasks) ++missing[task.point];
  std::vector<std::vector<std::string>> rows{manifest.keys()};
  rows[0].insert(rows[0].end(), {"missing", "directory"});
  for (std::size_t i = 0; i < missing.size(); ++i) {
    std::vector<std::string>& row = rows.emplace_back(manifest.points[i].values);
    row.insert(row.end(), {std::to_string(missing[i]), manifest.points[i].directory});
  }
  print_columns(rows);
  print_row("runs", fmt::format("{} of {} missing in {}", tasks.size(),
                                missing.size() * manifest.replicas, plan.directory().string()));
}

/// Collects the results, prints them, and returns the exit status that they call for.
int conclude(const std::filesystem::path& directory, const sweep::Manifest& manifest,
             const Queue& queue) {
  const sweep::Results results = sweep::collect(directory, manifest);
  if (results.complete > 0) print_points(manifest, results);
  for (const auto& [label, reason] : results.failures)
    print_row("failed", fmt::format("{}: {}", label, reason));
  print_row("runs", fmt::format("{} of {} complete", results.complete, results.runs));
  std::map<std::string, int> states;
  for (const auto& [run, state] : queue) ++states[state];
  for (const auto& [state, count] : states)
    print_row("in Slurm's queue", fmt::format("{} {}", count, state));
  print_row("results", (directory / sweep::kResultsFile).string());
  if (!results.failures.empty()) return kFailed;
  return results.complete == results.runs ? kDone : kOutOfTime;
}

void check_points(const sweep::Plan& plan, const sweep::Workshop& workshop, Console& console) {
  for (const std::string& note : plan.notes()) console.note(note);
  constexpr std::size_t kMostShown = 5;
  const std::vector<std::string> warnings = workshop.check();
  for (std::size_t i = 0; i < std::min(kMostShown, warnings.size()); ++i) console.note(warnings[i]);
  if (warnings.size() > kMostShown)
    console.note(
        fmt::format("{} more warnings will be in the runs' logs", warnings.size() - kMostShown));
}

DirectoryLock wait_for_lock(const std::filesystem::path& directory) {
  // The worker of a sweep that has just been killed takes a moment to die.
  constexpr int kTries = 20;
  for (int tries = 1;; ++tries) {
    try {
      return DirectoryLock(directory);
    } catch (const InputError&) {
      if (tries == kTries) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }
}

/// The old table may be of other points, so the caller collects next.
DirectoryLock claim_directory(const sweep::Plan& plan) {
  create_output_directory(plan.directory());
  DirectoryLock lock = wait_for_lock(plan.directory());
  plan.inputs().copy_into(plan.directory());
  sweep::write_manifest(plan.directory(), plan.manifest());
  return lock;
}

void require_none_queued(const std::filesystem::path& directory) {
  if (const Queue queue = sweep::slurm_queue(directory); !queue.empty()) {
    throw InputError(fmt::format(
        "the sweep in {} has {} in Slurm's queue. Add --slurm, or cancel its jobs first.",
        directory.string(), counted(queue.size(), "run")));
  }
}

/// Checks what the sweep would check before it starts.
int sweep_dry(const sweep::SweepFile& file, const sweep::Plan& plan,
              const std::vector<sweep::Task>& tasks, bool slurm) {
  using Cards = sweep::Workshop::Cards;
  Console console;
  if (slurm) {
    const sweep::Submission trial(plan, file);  // throws if sbatch would refuse the jobs
  }
  const sweep::Workshop workshop(plan, tasks, file.at_once,
                                 slurm ? Cards::kLeftAlone : Cards::kOpened, console.notifier());
  check_points(plan, workshop, console);
  console.release_notes();
  print_missing(plan, tasks);
  return kDone;
}

int sweep_here(const sweep::SweepFile& file, const sweep::Plan& plan,
               const std::vector<sweep::Task>& tasks) {
  sweep::Watchdog watchdog(tasks.size());
  if (const std::optional<int> status = watchdog.stand_guard()) return *status;

  Console console;
  const sweep::Workshop workshop(plan, tasks, file.at_once, sweep::Workshop::Cards::kOpened,
                                 console.notifier());
  if (watchdog.crash_signal() == 0) check_points(plan, workshop, console);
  defer_stop_signals();
  const DirectoryLock lock = claim_directory(plan);
  sweep::collect(plan.directory(), plan.manifest());
  console.release_notes();
  const Resources& resources = workshop.resources();
  if (watchdog.crash_signal() != 0) {
    console.note("a run has crashed, so the others go on from their checkpoints");
  } else {
    console.note(fmt::format("{} to do, on {}{}, into {}", counted(tasks.size(), "run"),
                             counted(resources.cores, "core"),
                             resources.cards > 0 ? " and " + counted(resources.cards, "GPU") : "",
                             plan.directory().string()));
  }
  sweep::run_locally(plan, tasks, workshop, watchdog, console, [] { return stop_signal() != 0; });

  const int status = conclude(plan.directory(), plan.manifest(), {});
  if (status == kDone) return kDone;
  console.note("the same command goes on with what is missing");
  if (stop_signal() != 0) return kStoppedBySignal + stop_signal();
  return status == kOutOfTime && !plan.config_of(0).run.wall_seconds ? kFailed : status;
}

int sweep_by_slurm(const sweep::SweepFile& file, const sweep::Plan& plan,
                   const std::vector<sweep::Task>& tasks) {
  Console console;
  const sweep::Submission submission(plan, file);
  const sweep::Workshop workshop(plan, tasks, file.at_once, sweep::Workshop::Cards::kLeftAlone,
                                 console.notifier());
  check_points(plan, workshop, console);
  const DirectoryLock lock = claim_directory(plan);
  const sweep::Results so_far = sweep::collect(plan.directory(), plan.manifest());
  console.release_notes();

  const Queue queue = sweep::slurm_queue(plan.directory());
  std::vector<sweep::Task> fresh;
  std::vector<Demand> demands;
  std::set<std::string> labels;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (queue.contains(plan.name_of(tasks[i]))) continue;
    fresh.push_back(tasks[i]);
    demands.push_back(workshop.demands()[i]);
    labels.insert(plan.label_of(tasks[i]));
  }
  for (const auto& [label, reason] : so_far.failures) {
    if (labels.contains(label))
      console.note(fmt::format("{} is tried again. It failed: {}", label, reason));
  }
  if (!fresh.empty()) submission.submit(fresh, demands, console.notifier());
  conclude(plan.directory(), plan.manifest(), sweep::slurm_queue(plan.directory()));
  return kDone;
}

}  // namespace

int sweep_command(const SweepOptions& options) {
  const sweep::SweepFile file =
      sweep::read_sweep(read_yaml_file(options.file), options.file, options.overrides);
  const sweep::Plan plan(file, options.directory);
  const std::filesystem::path& directory = plan.directory();
  if (is_taken(directory / sweep::kResultsFile) && !is_taken(directory / sweep::kManifestFile) &&
      !is_taken(directory / "runs"))
    require_creatable(directory / sweep::kResultsFile);

  const std::vector<sweep::Task> tasks = plan.missing();
  if (!tasks.empty() && !options.slurm) require_none_queued(directory);
  if (options.dry_run) return sweep_dry(file, plan, tasks, options.slurm);
  if (tasks.empty()) {
    const DirectoryLock lock = claim_directory(plan);
    Console console;
    console.release_notes();
    for (const std::string& note : plan.notes()) console.note(note);
    return conclude(directory, plan.manifest(), {});
  }
  return options.slurm ? sweep_by_slurm(file, plan, tasks) : sweep_here(file, plan, tasks);
}

int collect_command(const std::string& directory) {
  const std::optional<sweep::Manifest> manifest = sweep::read_manifest(directory);
  if (!manifest) {
    throw InputError(fmt::format(
        "{} holds no sweep: it has no {}. Give the directory that `perrin sweep` wrote.", directory,
        sweep::kManifestFile));
  }
  Queue queue;
  try {
    queue = sweep::slurm_queue(directory);
  } catch (const std::runtime_error& failure) {
    fmt::print(stderr, "perrin: warning: {}\n", failure.what());
  }
  return conclude(directory, *manifest, queue);
}

}  // namespace perrin
