#pragma once

#include <cstdint>
#include <optional>

#include "app/config/config.hpp"
#include "app/io/background_writer.hpp"
#include "app/io/new_file.hpp"
#include "app/io/trajectory_file.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// A stage is recorded at its own step 0, and then at this interval.
std::uint64_t steps_between_records(const Config& stage);

/// Writes a run's trajectory and observables, behind the computation.
class Recorder {
 public:
  /// Creates the files in `directory`, which must have been claimed.
  Recorder(const std::filesystem::path& directory, const Config& config, const System& system);

  /// Queues what is due at the step of this stage's simulation, if anything. Throws if a write has
  /// failed.
  void observe(const Config& stage, Simulation& simulation);

  /// Returns when everything is in the files and they are closed.
  void finish();

 private:
  /// One stage's last step is the next one's first, and is written once.
  std::optional<std::uint64_t> last_row_;
  std::optional<std::uint64_t> last_frame_;
  NewTextFile observables_;
  std::optional<TrajectoryFile> trajectory_;
  BackgroundWriter writer_;  ///< last, so that its thread ends before the files close
};

}  // namespace perrin
