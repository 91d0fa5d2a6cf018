#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/io/hdf5.hpp"
#include "core/dynamics/system.hpp"

namespace perrin {

/// The steps that one stage of a run is to take.
struct StageSpan {
  std::string name;
  std::uint64_t first_step = 0;
  std::uint64_t steps = 0;
};

struct TrajectoryFrame {
  std::uint64_t step;
  double time;
  Box box;
  std::vector<Vec3d> positions;
};

/// The datasets that grow with each frame.
struct FrameSeries {
  hdf5::Dataset step;
  hdf5::Dataset time;
  std::optional<hdf5::Dataset> edges;  ///< absent in open space
  hdf5::Dataset position;

  void append(const TrajectoryFrame& frame);
};

/// Makes an empty file a trajectory of one frame, which takes up to `room_for_one_frame`.
void write_one_frame(hdf5::File& file, const System& system, bool with_units,
                     const TrajectoryFrame& frame);
std::size_t room_for_one_frame(const System& system);

/// An H5MD 1.1 file. Frames once appended survive a full disk and the death of the process.
class TrajectoryFile {
 public:
  /// Writes what does not change in a run: species, their names and radii, and any stages.
  TrajectoryFile(std::filesystem::path path, const System& system,
                 std::span<const StageSpan> stages = {}, bool with_units = false);

  /// Goes on with a file that has these stages by name, after cutting it to `frames`.
  TrajectoryFile(std::filesystem::path path, std::span<const StageSpan> stages,
                 std::uint64_t frames);

  void append(const TrajectoryFrame& frame);

  /// Unlike the destructor, reports a failure.
  void close();

 private:
  std::filesystem::path path_;
  std::optional<hdf5::File> file_;
  std::optional<FrameSeries> series_;
};

}  // namespace perrin
