#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "app/analysis/curves.hpp"
#include "app/analysis/wave_shells.hpp"

namespace perrin {

/// S(q) = <|rho(q)|^2> / N with rho(q) = sum of exp(i q.r), by direct sums.
class StructureFactor {
 public:
  StructureFactor(WaveShells shells, std::span<const int> type_of, std::size_t types);

  /// Adds a frame, with up to that many wave vectors from each shell.
  void add(const Box& box, std::span<const Vec3d> positions, int waves_per_shell);

  /// At the mean wave number of each shell that has any.
  [[nodiscard]] Curves values() const { return average_.curves(); }

 private:
  WaveShells shells_;
  Groups groups_;
  std::vector<std::vector<int>> members_;  ///< by group
  CurveAverage average_;
};

}  // namespace perrin
