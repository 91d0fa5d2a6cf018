#pragma once

#include <span>
#include <vector>

#include "core/math/box.hpp"

namespace perrin {

/// The number density that a particle sees around itself, by distance. Both the error and the cost
/// follow it: in a gel it is many times the mean. Lengths are in radii.
class Crowding {
 public:
  /// An even suspension.
  explicit Crowding(double density) : mean_(density) {}
  Crowding(const Box& box, double radius, std::span<const Vec3d> positions);

  /// Never below the mean.
  [[nodiscard]] double within(double distance) const;

 private:
  static constexpr double kSmallestCell = 5;

  double mean_;
  std::vector<double> by_cell_size_;  ///< for cells of kSmallestCell, twice that, and so on
};

}  // namespace perrin
