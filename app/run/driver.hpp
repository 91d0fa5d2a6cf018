#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/config/config.hpp"
#include "app/io/summary.hpp"
#include "core/device/machine.hpp"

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

struct RunResult {
  std::vector<Summary> summaries;  ///< of the stages that this call has completed
  bool complete = false;           ///< or stopped
  std::uint64_t steps = 0;         ///< taken, over all stages
  System system;                   ///< as the run left it
};

/// Runs every stage of `config` from `start`, which is usually `make_initial_system(config)` and
/// must have the configuration's types. Bad settings throw an InputError that names their line.
RunResult run_simulation(const Config& config, const Machine& machine, System start,
                         const RunControl& control = {});

struct SavedRun;

/// Goes on with the run in `control.directory`, whose configuration has been reconciled.
RunResult resume_simulation(const Config& config, const Machine& machine, SavedRun saved,
                            const RunControl& control);

}  // namespace perrin
