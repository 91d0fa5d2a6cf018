#include "core/mobility/dense_mobility.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "core/errors.hpp"
#include "core/ewald/exact_sum.hpp"
#include "core/math/random.hpp"

namespace perrin {
namespace {

/// The share of the tolerance by which any eigenvalue of the matrix may be off.
constexpr double kShareForSum = 0.1;

using MatrixView = Eigen::Map<Eigen::MatrixXd>;

Eigen::Map<const Eigen::VectorXd> as_vector(std::span<const Vec3d> values) {
  return {reinterpret_cast<const double*>(values.data()), 3 * std::ssize(values)};
}

Eigen::Map<Eigen::VectorXd> as_vector(std::span<Vec3d> values) {
  return {reinterpret_cast<double*>(values.data()), 3 * std::ssize(values)};
}

std::ptrdiff_t rows_for(const Suspension& suspension, std::size_t particles) {
  if (suspension.box.is_open() || suspension.interaction.sizes) {
    throw SettingError("hydrodynamics.sampler",
                       "cholesky is for equal spheres in a periodic box; use split");
  }
  if (particles <= kMostDenseParticles) return 3 * static_cast<std::ptrdiff_t>(particles);
  throw SettingError("hydrodynamics.sampler",
                     fmt::format("cholesky takes up to {} particles, since its time grows with the "
                                 "cube of their number, and there are {}; use split",
                                 kMostDenseParticles, particles));
}

}  // namespace

DenseMobility::DenseMobility(Memory& host, const Suspension& suspension,
                             std::span<const Vec3d> positions, double tolerance)
    : rows_(rows_for(suspension, positions.size())),
      tolerance_(tolerance),
      radius_(suspension.radius),
      pair_accuracy_(kShareForSum * tolerance / static_cast<double>(positions.size() + 2)),
      sum_(suspension.box, radius_, pair_accuracy_),
      matrix_(host, rows_ * rows_),
      factor_(host, rows_ * rows_) {
  MatrixView(matrix_.data(), rows_, rows_).setZero();
  set_positions(positions);

  const NormalSource source{0, RandomStream::kProbeForces};
  std::vector<Vec3d> forces(positions.size());
  for (std::size_t i = 0; i < forces.size(); ++i) forces[i] = source.draw<double>(i).first_three();
  std::vector<int> all(positions.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Vec3d> miss =
      exact_velocities(suspension.box, suspension.radius, positions, forces, all);
  add_product(forces, -1, miss);
  error_ = as_vector(std::span(miss)).norm() / as_vector(std::span(forces)).norm();
}

void DenseMobility::set_positions(std::span<const Vec3d> positions) {
  if (3 * std::ssize(positions) != rows_) {
    throw std::invalid_argument("there must be one position for each particle");
  }
  sum_.fill(positions, matrix_.data());
  has_factor_ = false;
}

void DenseMobility::add_product(std::span<const Vec3d> forces, double scale,
                                std::span<Vec3d> sum) const {
  const MatrixView matrix(matrix_.data(), rows_, rows_);
  as_vector(sum).noalias() += matrix.selfadjointView<Eigen::Lower>() * (scale * as_vector(forces));
}

void DenseMobility::add_root_product(std::span<const Vec3d> normals, double scale,
                                     std::span<Vec3d> sum) {
  if (!has_factor_) factorize();
  const MatrixView factor(factor_.data(), rows_, rows_);
  as_vector(sum).noalias() += factor.triangularView<Eigen::Lower>() * (scale * as_vector(normals));
}

void DenseMobility::factorize() {
  MatrixView factor(factor_.data(), rows_, rows_);
  // Two spheres at one point make M singular, and then the sum's error can make it indefinite.
  for (const double shift : {0.0, 2 * kShareForSum * tolerance_}) {
    factor = MatrixView(matrix_.data(), rows_, rows_);
    factor.diagonal().array() += shift;
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(factor);
    has_factor_ = in_place.info() == Eigen::Success;
    if (has_factor_) return;
  }
  throw std::runtime_error("the mobility is not positive definite; lower hydrodynamics.tolerance");
}

}  // namespace perrin
