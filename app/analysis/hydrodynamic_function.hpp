#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "app/analysis/curves.hpp"
#include "app/analysis/wave_shells.hpp"

namespace perrin {

/// H(q) = <sum over i and j of q.M_ij.q exp(i q.(r_i - r_j))> / (N q^2), from the response of the
/// particles to forces along q that vary as cos(q.r) and sin(q.r).
class HydrodynamicFunction {
 public:
  /// M f for columns of forces stored as [K][N], in units of a free sphere's mobility.
  using Product = std::function<std::vector<Vec3d>(std::span<const Vec3d>)>;

  HydrodynamicFunction(WaveShells shells, std::span<const int> type_of, std::size_t types);

  /// The most columns that a product is asked for.
  [[nodiscard]] int columns_at_once() const;

  /// Adds a frame, with up to that many wave vectors from each shell. Each costs two columns for
  /// every type.
  void add(const Box& box, std::span<const Vec3d> positions, const Product& product,
           int waves_per_shell);

  /// At the mean wave number of each shell that has any.
  [[nodiscard]] Curves values() const { return average_.curves(); }

 private:
  WaveShells shells_;
  Groups groups_;
  CurveAverage average_;
};

}  // namespace perrin
