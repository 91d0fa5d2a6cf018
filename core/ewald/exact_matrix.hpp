#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/ewald/exact_pair.hpp"

namespace perrin::exact {

/// Writes out the mobility of equal spheres pair by pair, by the exact sum's split.
class MatrixSum {
 public:
  /// No pair's mobility is off by more than `pair_accuracy`.
  MatrixSum(const Box& box, double radius, double pair_accuracy);

  /// Fills at least the lower triangle of a 3N x 3N matrix that is stored by columns.
  void fill(std::span<const Vec3d> positions, double* matrix);

 private:
  /// xx, yy, zz, xy, xz and yz.
  using Tensor = std::array<double, 6>;

  void list_modes();
  void fill_phases(std::size_t particle);
  [[nodiscard]] Tensor near_part(Vec3d fraction) const;

  Box box_;  ///< reduced, and in radii
  double radius_;
  Split split_;
  PairPolynomial screening_;
  Vec3d reach_;  ///< the cutoff, in widths of the box

  std::vector<Vec3i> modes_;  ///< one of each pair k and -k
  Vec3i highest_{};
  std::vector<double> weights_;  ///< [component][mode]

  std::vector<Vec3d> fractions_;
  std::vector<double> phases_;  ///< [particle][cosines, then sines][mode]
};

}  // namespace perrin::exact
