#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "app/config/config.hpp"
#include "app/io/background_writer.hpp"
#include "app/io/new_file.hpp"
#include "app/io/trajectory_file.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// Writes a run's trajectory and observables, behind the computation.
class Recorder {
 public:
  /// Creates the files in `directory`, which must have been claimed.
  Recorder(const std::filesystem::path& directory, const Config& config, const System& system,
           std::span<const std::string> observables);

  // These queue what they are given, unless the stage before has.
  void add_frame(const Config& stage, const Simulation& simulation);
  void add_row(const Config& stage, std::uint64_t step, std::span<const double> observables);
  /// Throws if a write has failed.
  void check() { writer_.rethrow_failure(); }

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
