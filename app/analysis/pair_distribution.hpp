#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "app/analysis/curves.hpp"
#include "core/math/box.hpp"

namespace perrin {

/// g(r) in equal bins from 0 to `range`. It is 1 for an ideal gas of any size. Every periodic image
/// of another particle counts, so the range may exceed half the box.
class PairDistribution {
 public:
  PairDistribution(double range, int bins, std::span<const int> type_of, std::size_t types);

  /// Adds a frame. The positions need not lie in the box.
  void add(const Box& box, std::span<const Vec3d> positions);

  /// At the centres of the bins. There are none for a single particle.
  [[nodiscard]] Curves values() const { return average_.curves(); }

 private:
  /// Each pair once, as [group][group][bin].
  [[nodiscard]] std::vector<std::uint64_t> count_pairs(const Box& box,
                                                       std::span<const Vec3d> positions) const;

  double range_;
  int bins_;
  Groups groups_;
  CurveAverage average_;
};

}  // namespace perrin
