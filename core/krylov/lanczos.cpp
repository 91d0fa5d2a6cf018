#include "core/krylov/lanczos.hpp"

#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/krylov/lanczos_update.hpp"

namespace perrin {
namespace {

/// sqrt(T) e_1 for a tridiagonal T. Ritz values within `slack` of zero count as zero: coincident
/// particles make the matrix singular, and its own error then decides their sign.
Eigen::VectorXd root_column(const Eigen::VectorXd& diagonal, const Eigen::VectorXd& off_diagonal,
                            double slack) {
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> ritz;
  ritz.computeFromTridiagonal(diagonal, off_diagonal);
  if (ritz.eigenvalues()[0] < -slack) {
    throw NotPositive(fmt::format("the near half of the mobility has a negative eigenvalue, {:.2g}",
                                  ritz.eigenvalues()[0]));
  }
  const auto& vectors = ritz.eigenvectors();
  const Eigen::VectorXd roots = ritz.eigenvalues().cwiseMax(0).cwiseSqrt();
  return vectors * roots.cwiseProduct(vectors.row(0).transpose());
}

/// The weights after `steps` products, if they are accurate enough.
///
/// Those products also give q_steps, though not its diagonal entry. Repeating the last pivot of
/// T = L D L^T guesses that entry and keeps T positive. The result is nearly a step better, and its
/// distance from the plain one estimates the plain one's error, and so overestimates its own.
std::optional<std::vector<double>> weights_after(const LanczosSums& sums, int steps,
                                                 double tolerance) {
  if (sums.norm[0] == 0) return std::vector<double>{0};
  Eigen::VectorXd alpha(steps + 1);
  Eigen::VectorXd beta(steps);
  double pivot = 0;
  for (int j = 0; j < steps; ++j) {
    alpha[j] = sums.rayleigh[j] / sums.norm[j];
    beta[j] = std::sqrt(sums.norm[j + 1]);
    pivot = alpha[j] - (j > 0 ? sums.norm[j] / pivot : 0);
  }
  if (!alpha.head(steps).allFinite() || !beta.allFinite()) {
    throw std::runtime_error("the Brownian displacements are not finite");
  }

  Eigen::VectorXd root = Eigen::VectorXd::Zero(steps + 1);
  root.head(steps) = root_column(alpha.head(steps), beta.head(steps - 1), tolerance);
  const bool exhausted = beta[steps - 1] < 0.01 * tolerance;
  if (!exhausted) {
    if (pivot <= 0) return std::nullopt;
    alpha[steps] = pivot + sums.norm[steps] / pivot;
    const Eigen::VectorXd better = root_column(alpha, beta, tolerance);
    // An error e in a root of size sqrt(alpha) is an error 2 sqrt(alpha) e in the covariance.
    const double size = std::sqrt(alpha.head(steps).maxCoeff());
    // Where many steps are needed, each gains less, and the better root is less far ahead.
    const double allowed = tolerance * std::min(1.0, 4.0 / steps);
    if (2 * size * (better - root).norm() > allowed) return std::nullopt;
    root = better;
  }

  std::vector<double> weights(exhausted ? steps : steps + 1);
  for (int j = 0; j < std::ssize(weights); ++j) {
    weights[j] = root[j] * std::sqrt(sums.norm[0] / sums.norm[j]);
  }
  return weights;
}

/// Sum_j weights[j] P_j, where q_j = P_j(A) q_0.
std::vector<double> expand(const LanczosSums& sums, const std::vector<double>& weights) {
  const auto terms = std::ssize(weights);
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(terms);
  Eigen::VectorXd current = Eigen::VectorXd::Unit(terms, 0);
  Eigen::VectorXd total = weights[0] * current;
  for (int j = 0; j + 1 < terms; ++j) {
    const auto update =
        LanczosUpdate::of(sums.norm[j], sums.rayleigh[j], j > 0 ? sums.norm[j - 1] : 0);
    Eigen::VectorXd next = update.current * current + update.previous * previous;
    next.tail(terms - 1) += update.product * current.head(terms - 1);
    previous = std::exchange(current, next);
    total += weights[j + 1] * current;
  }
  return {total.begin(), total.end()};
}

}  // namespace

std::vector<double> root_polynomial(KrylovSpace& space, double tolerance) {
  constexpr int kHighestDegree = 5;
  for (int steps = 1; steps <= kHighestDegree + 1; ++steps) {
    space.extend(steps - 1);
    const LanczosSums sums = space.sums(steps).front();
    const double share = std::min(1.0 / 3, 0.45 * std::sqrt(sums.rayleigh[0] / sums.norm[0]));
    std::optional<std::vector<double>> weights = weights_after(sums, steps, share * tolerance);
    if (!weights) continue;
    // The last term only showed that the others suffice. A constant would miss rare close pairs.
    weights->resize(std::max(2, steps));
    return expand(sums, *weights);
  }
  return {};
}

std::vector<std::vector<double>> LanczosRoot::solve(KrylovSpace& space) {
  std::vector<std::vector<double>> weights;
  std::vector<LanczosSums> sums;
  int queued = 0;
  for (int steps = 1; steps <= kMostLanczosSteps; ++steps) {
    if (steps > queued) {
      while (queued < std::max(steps, steps_)) space.extend(queued++);
      sums = space.sums(queued);
      weights.resize(sums.size());
    }
    for (std::size_t column = 0; column < sums.size(); ++column) {
      if (!weights[column].empty()) continue;
      if (auto found = weights_after(sums[column], steps, tolerance_)) weights[column] = *found;
    }
    if (std::ranges::none_of(weights, [](const auto& column) { return column.empty(); })) {
      steps_ = steps;
      return weights;
    }
  }
  throw std::runtime_error(fmt::format(
      "the Brownian displacements did not converge in {} Lanczos steps, as when many particles "
      "nearly coincide; add a repulsion or loosen hydrodynamics.tolerance",
      kMostLanczosSteps));
}

}  // namespace perrin
