#pragma once

#include <cstdint>
#include <optional>

#include "app/config/config.hpp"
#include "app/io/background_writer.hpp"
#include "app/io/new_file.hpp"
#include "app/io/trajectory_file.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// Writes a run's trajectory and observables, behind the computation.
class Recorder {
 public:
  /// Creates the files in the run's directory, which must have been claimed.
  Recorder(const Config& config, const System& system);

  /// The first step after `step` at which there is something to record.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const;

  /// Queues what is due at the simulation's step, if anything. Throws if a write has failed.
  void observe(Simulation& simulation);

  /// Returns when everything is in the files and they are closed.
  void finish();

 private:
  double dt_;
  std::uint64_t every_;
  NewTextFile observables_;
  std::optional<TrajectoryFile> trajectory_;
  BackgroundWriter writer_;  ///< last, so that its thread ends before the files close
};

}  // namespace perrin
