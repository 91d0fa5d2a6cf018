#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/analysis/observables.hpp"
#include "app/config/config.hpp"
#include "app/io/summary.hpp"
#include "app/run/keeper.hpp"
#include "core/device/machine.hpp"
#include "core/device/stage_clock.hpp"

namespace perrin {

/// The state of a run at one step. It is valid only during the call that receives it.
struct Observation {
  std::size_t stage = 0;   ///< from 0
  std::uint64_t step = 0;  ///< from the stage's start
  double time = 0;         ///< likewise
  std::span<const Vec3d> positions;
  Tally tally{};
};

/// How a run meets the world. By default it is silent and writes nothing.
struct RunControl {
  /// Where its files go. The configuration's own `output.directory` is only recorded.
  std::optional<std::filesystem::path> directory;
  Notify notify = [](const std::string&) {};

  /// Whether the summary has the observables' averages even without a directory.
  bool averages = false;

  /// `observe` sees step 0 of each stage and every `observe_every` steps from there; 0 for never.
  std::uint64_t observe_every = 0;
  std::function<void(const Observation&)> observe;

  /// Called once every setting has been accepted, before any file is touched. It may be again.
  std::function<void()> on_accepted = [] {};
  /// Called before a stage takes steps, with those that it has taken already.
  std::function<void(const Config& stage, std::uint64_t step)> on_stage = [](const Config&,
                                                                             std::uint64_t) {};
  /// Called several times a second, with the stage's steps and seconds so far.
  std::function<void(std::uint64_t, double)> on_progress = [](std::uint64_t, double) {};
  /// Asked as often. If it says so, the run writes a checkpoint, closes its files and returns.
  std::function<bool()> should_stop = [] { return false; };
};

/// Has `tell` called with the share of all the run's steps that have been taken.
void report_share(RunControl& control, const Config& config, std::function<void(double)> tell);

struct RunResult {
  std::vector<Summary> summaries;  ///< of the stages that this call has completed
  bool complete = false;           ///< or stopped
  std::uint64_t steps = 0;         ///< taken, over all stages
  System system;                   ///< as the run left it
};

/// Takes a run through its stages, with its analysis and its files. Its first three arguments must
/// outlive it. Bad settings throw an InputError that names their line.
class Driver {
 public:
  /// `start` is usually `make_initial_system(config)`, and must have the configuration's types.
  Driver(const Config& config, const Machine& machine, const RunControl& control, System start);
  /// Goes on with the run in `control.directory`, whose configuration has been reconciled.
  Driver(const Config& config, const Machine& machine, const RunControl& control, SavedRun saved);
  ~Driver();

  /// Takes all the steps that are left, unless it is stopped, and closes the files.
  RunResult run() &&;

  /// Returns false if it was stopped. Beyond its end the last stage goes on, unrecorded. Once it
  /// has thrown, it takes no more steps.
  bool advance(std::uint64_t steps);
  /// Writes a checkpoint and closes the files. No step may follow.
  void close();

  /// Adds these to the configuration's forces, until the next call or the next stage.
  void give_forces(const HeldArray& forces);
  /// Throws InputError in the middle of a window.
  void set_positions(std::vector<Vec3d> positions);

  /// That of the latest step, or of the first.
  Simulation& simulation();
  [[nodiscard]] const Config& stage_config() const { return stages_of(config_)[progress_.stage]; }
  [[nodiscard]] const Checkpoint& progress() const { return progress_; }
  [[nodiscard]] const Observables& observables() const { return observables_; }
  [[nodiscard]] bool complete() const {
    return progress_.summaries.size() == stages_of(config_).size();
  }

 private:
  struct Stage;

  void take_over_settings();
  Keeper& keeper();
  [[nodiscard]] System system_now() const;
  Stage& stage();
  Stage& stage_of_next_step();
  void anchor_traps(std::vector<Force>& forces);
  void start_simulation(Stage& stage);
  void take_steps(Stage& stage, std::uint64_t end);
  [[nodiscard]] std::uint64_t next_showing(const Config& config, std::uint64_t step) const;
  void show(Stage& stage);
  void save(const Stage& stage);
  void conclude(const Stage& stage);

  const Config& config_;
  const Machine& machine_;
  const RunControl& control_;
  Checkpoint progress_;
  std::optional<DirectoryLock> lock_;  ///< until the keeper has it
  Observables observables_;
  std::vector<Summary> summaries_;
  std::optional<Keeper> keeper_;
  std::unique_ptr<Stage> stage_;
  Stopwatch since_checkpoint_;
  bool failed_ = false;  ///< its state is then not fit to keep
  bool closed_ = false;
};

/// Sets each one up on `start`, and so throws the InputError that running it would.
void try_stages(std::span<const Config> stages, const Machine& machine, const System& start,
                const Notify& notify);

RunResult run_simulation(const Config& config, const Machine& machine, System start,
                         const RunControl& control = {});

}  // namespace perrin
