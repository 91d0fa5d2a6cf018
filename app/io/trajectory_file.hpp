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

/// A new H5MD 1.1 file. Frames once appended survive a full disk and the death of the process.
class TrajectoryFile {
 public:
  /// Writes what does not change in a run: species, their names and radii, and any stages.
  TrajectoryFile(std::filesystem::path path, const System& system,
                 std::span<const StageSpan> stages = {}, bool with_units = false);

  void append(std::uint64_t step, double time, const Box& box, const std::vector<Vec3d>& positions);

  /// Unlike the destructor, reports a failure.
  void close();

 private:
  struct Series {
    hdf5::Dataset step;
    hdf5::Dataset time;
    std::optional<hdf5::Dataset> edges;  ///< absent in open space
    hdf5::Dataset position;
  };

  static Series create_series(hdf5::File& file, hsize_t particles, const Box& box);

  std::filesystem::path path_;
  std::optional<hdf5::File> file_;
  std::optional<Series> series_;
};

}  // namespace perrin
