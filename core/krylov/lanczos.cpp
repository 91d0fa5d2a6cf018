#include "core/krylov/lanczos.hpp"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/krylov/lanczos_update.hpp"
#include "core/krylov/root_weights.hpp"

namespace perrin {
namespace {

/// The weights after `steps` products, if they are accurate enough.
std::optional<std::vector<double>> weights_after(const LanczosSums& sums, int steps,
                                                 double tolerance) {
  std::vector<double> scratch(root_scratch_size(steps));
  std::vector<double> weights(steps + 1);
  const auto [verdict, least] = root_weights(sums.norm.data(), sums.rayleigh.data(), steps,
                                             tolerance, scratch.data(), weights.data());
  if (verdict == RootVerdict::kNegative) {
    throw NotPositive(
        fmt::format("the near half of the mobility has a negative eigenvalue, {:.2g}", least));
  }
  if (verdict == RootVerdict::kNotFinite) {
    throw std::runtime_error("the Brownian displacements are not finite");
  }
  return verdict == RootVerdict::kAccurate ? std::optional(std::move(weights)) : std::nullopt;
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
