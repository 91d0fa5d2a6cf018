#pragma once

#include <cstddef>
#include <span>

#include "core/device/memory.hpp"
#include "core/ewald/exact_matrix.hpp"
#include "core/mobility/suspension.hpp"

namespace perrin {

/// Time grows with the cube of the count, and passes a second a step about here.
inline constexpr std::size_t kMostDenseParticles = 1000;

/// The mobility as a whole matrix on the host, in units of a single sphere's, with its Cholesky
/// factor for noise. It shares nothing with the mesh or with Lanczos, and so can check them.
class DenseMobility {
 public:
  /// Measures its error at these positions. Throws SettingError for too many, for unequal
  /// radii and for open space.
  DenseMobility(Memory& host, const Suspension& suspension, std::span<const Vec3d> positions,
                double tolerance);

  /// Before `set_positions`, under shear.
  void reshape(const Box& box) { sum_ = {box, radius_, pair_accuracy_}; }
  void set_positions(std::span<const Vec3d> positions);

  /// sum += scale M forces
  void add_product(std::span<const Vec3d> forces, double scale, std::span<Vec3d> sum) const;
  /// sum += scale L normals, where L L^T = M.
  void add_root_product(std::span<const Vec3d> normals, double scale, std::span<Vec3d> sum);

  /// In the measure of the tolerance.
  [[nodiscard]] double error() const { return error_; }

 private:
  void factorize();

  std::ptrdiff_t rows_;
  double tolerance_;
  double radius_;
  double pair_accuracy_;
  exact::MatrixSum sum_;
  Buffer<double> matrix_;
  Buffer<double> factor_;
  bool has_factor_ = false;
  double error_ = 0;
};

}  // namespace perrin
