#include "core/krylov/block_lanczos.hpp"

#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

namespace perrin {
namespace {

using Matrix = Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Spectral = Eigen::SelfAdjointEigenSolver<Matrix>;

Matrix inner_products(Device& device, ConstBlock a, ConstBlock b) {
  const std::vector<double> products = device.inner_products(a, b);
  Matrix matrix = Eigen::Map<const RowMajor>(products.data(), a.columns, b.columns);
  if (!matrix.allFinite()) throw std::runtime_error("the Brownian displacements are not finite");
  return matrix;
}

void mix(Device& device, ConstBlock a, const RowMajor& weights, bool add, Block out) {
  device.mix(a, {weights.data(), static_cast<std::size_t>(weights.size())}, add, out);
}

/// Makes `basis` orthonormal and returns R with vectors = basis R. Directions that rounding has
/// swamped, as when a small system's space is used up, become columns of zeros.
Matrix orthonormalise(Device& device, ConstBlock vectors, double negligible, Block basis) {
  const Spectral gram(inner_products(device, vectors, vectors));
  const Eigen::ArrayXd squares = gram.eigenvalues();
  const auto kept = squares > std::max(1e-13 * squares.maxCoeff(), negligible * negligible);
  const Eigen::VectorXd lengths = kept.select(squares.sqrt(), 0);
  const Eigen::VectorXd inverses = kept.select(squares.rsqrt(), 0);
  mix(device, vectors, gram.eigenvectors() * inverses.asDiagonal(), false, basis);
  return lengths.asDiagonal() * gram.eigenvectors().transpose();
}

/// Reads the lower triangle.
Matrix square_root(const Matrix& projected, double slack) {
  const Spectral ritz(projected);
  if (ritz.eigenvalues()[0] < -slack) {
    throw NotPositive(
        fmt::format("the mobility has a negative eigenvalue, {:.2g}; tighten "
                    "hydrodynamics.tolerance",
                    ritz.eigenvalues()[0]));
  }
  return ritz.eigenvectors() * ritz.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal() *
         ritz.eigenvectors().transpose();
}

}  // namespace

void BlockLanczos::sample(const Multiply& multiply, const NormalSource& source, double scale,
                          Block result) {
  for (int first = 0; first < result.columns;) {
    const int count = std::min(width_, result.columns - first);
    try {
      sample_group(multiply, source.skipping(first), scale, result.slice(first, count));
      first += count;
    } catch (const OutOfMemory&) {
      if (count == 1) throw;
      width_ = count / 2;
      basis_.clear();
    }
  }
}

void BlockLanczos::sample_group(const Multiply& multiply, const NormalSource& source, double scale,
                                Block result) {
  const Eigen::Index width = result.columns;
  const auto basis = [&](std::size_t j) {
    if (j == basis_.size()) basis_.emplace_back(device_.memory());
    return as_block(basis_[j], result.particles, result.columns);
  };
  const Block product = as_block(product_, result.particles, result.columns);
  device_.fill_normal(source, product);
  const Matrix start = orthonormalise(device_, product, 0, basis(0));

  Matrix projected;  // V^T A V, which is block tridiagonal
  Matrix coupling;
  Matrix weights(0, width);
  for (int j = 0, next_look = 1; j < kMostLanczosSteps; ++j) {
    const Eigen::Index size = (j + 1) * width;
    projected.conservativeResizeLike(Matrix::Zero(size, size));
    multiply(basis(j), product);
    if (j > 0) {
      mix(device_, basis(j - 1), -coupling.transpose(), true, product);
      projected.block(size - width, size - 2 * width, width, width) = coupling;
    }
    const Matrix diagonal = inner_products(device_, basis(j), product);
    projected.bottomRightCorner(width, width) = diagonal;
    mix(device_, basis(j), -diagonal, true, product);
    coupling = orthonormalise(device_, product, tolerance_ / 100, basis(j + 1));

    // Looks are a quarter apart, so the error left is well below the change since the last.
    const bool exhausted = coupling.isZero(0);
    if (j < next_look && !exhausted) continue;
    next_look = j + 1 + j / 4;
    const Matrix root = square_root(projected, 2 * tolerance_);
    Matrix change = weights;
    change.conservativeResizeLike(Matrix::Zero(size, width));
    weights = root.leftCols(width) * start;
    change -= weights;
    // An error e in the root is an error 2 sqrt(A) e in the covariance.
    const Eigen::ArrayXd errors = 2 * (root * change).colwise().norm();
    const Eigen::ArrayXd allowed = tolerance_ / 2 * start.colwise().norm();
    if (!exhausted && (errors > allowed).any()) continue;

    for (int i = 0; i <= j; ++i) {
      mix(device_, basis(i), scale * weights.middleRows(i * width, width), i > 0, result);
    }
    return;
  }
  throw std::runtime_error(
      fmt::format("the Brownian displacements did not converge in {} steps of block Lanczos; use "
                  "hydrodynamics.sampler: split, or loosen hydrodynamics.tolerance",
                  kMostLanczosSteps));
}

}  // namespace perrin
