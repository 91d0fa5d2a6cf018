#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "app/io/hdf5.hpp"
#include "app/io/trajectory_file.hpp"
#include "core/dynamics/system.hpp"

namespace perrin {

struct FrameRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// Going by its name.
bool is_trajectory(const std::filesystem::path& path);

/// Reads what TrajectoryFile writes, a frame at a time, even while the run goes on or after it was
/// killed. Any fault of the file is an InputError that names it.
class TrajectoryReader {
 public:
  explicit TrajectoryReader(std::filesystem::path path);

  [[nodiscard]] const std::vector<ParticleType>& types() const { return types_; }
  /// Empty if the file names none.
  [[nodiscard]] std::string length_unit() const;
  /// None for a run without stages.
  [[nodiscard]] const std::vector<StageSpan>& stages() const { return stages_; }

  /// Those that there were when the file was opened: at least one.
  [[nodiscard]] FrameRange frames() const { return {0, steps_.size()}; }
  /// From the stage's first step to its last, so that neighbours may share a frame.
  [[nodiscard]] FrameRange frames_of(const StageSpan& stage) const;

  [[nodiscard]] std::uint64_t step(std::size_t frame) const { return steps_[frame]; }
  [[nodiscard]] double time(std::size_t frame) const { return times_[frame]; }
  [[nodiscard]] std::vector<Vec3d> positions(std::size_t frame) const;
  [[nodiscard]] Box box(std::size_t frame) const;
  [[nodiscard]] System system(std::size_t frame) const;

  /// Reads the positions from that frame on, whatever their values.
  void require_readable_from(std::size_t first) const;

 private:
  void read_series();
  void read_species();
  void read_links(Links& links);
  void read_stages();

  std::filesystem::path path_;
  std::optional<hdf5::File> file_;
  std::optional<hdf5::Dataset> positions_;
  std::optional<hdf5::Dataset> edges_;
  std::vector<std::uint64_t> steps_;
  std::vector<double> times_;
  std::vector<ParticleType> types_;
  std::vector<double> radii_;
  std::vector<double> charges_;  ///< empty for none
  std::vector<int> type_of_;
  Topology topology_;
  std::vector<StageSpan> stages_;
};

}  // namespace perrin
