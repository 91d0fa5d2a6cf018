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

/// How far a run's files reach. The steps are of the whole run.
struct RecordMarks {
  std::uint64_t frames = 0;
  std::optional<std::uint64_t> last_frame;
  std::uint64_t observables_bytes = 0;
  std::optional<std::uint64_t> last_row;
  std::string last_line;
};

/// `marks`, less those of a file that is gone, which is noted. Throws InputError if a file that is
/// there does not reach its mark. Changes nothing, but for completing a write that a kill cut.
RecordMarks marks_that_hold(const std::filesystem::path& directory, RecordMarks marks,
                            const Notify& notify);

/// Writes a run's trajectory and observables, behind the computation.
class Recorder {
 public:
  /// Cuts the files in `directory`, which must be locked, back to `marks`. One that has nothing up
  /// to there is made anew.
  Recorder(const std::filesystem::path& directory, const Config& config, const System& system,
           std::span<const std::string> observables, RecordMarks marks);

  // These queue what they are given, unless that step has been written. One stage's last step is
  // the next one's first.
  void add_frame(const Config& stage, const Simulation& simulation);
  void add_row(const Config& stage, std::uint64_t step, std::span<const double> observables);
  /// Throws if a write has failed.
  void check() { writer_.rethrow_failure(); }

  /// Returns when everything is on the disk. The calling thread may use HDF5 until it adds more.
  const RecordMarks& flush();
  /// Closes the files.
  void finish();

 private:
  void add_line(std::string line);

  std::filesystem::path directory_;
  RecordMarks marks_;
  GrowingTextFile observables_;
  std::optional<TrajectoryFile> trajectory_;
  BackgroundWriter writer_;  ///< last, so that its thread ends before the files close
};

}  // namespace perrin
