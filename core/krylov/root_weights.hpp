#pragma once

#include <cmath>
#include <cstddef>

#include "core/krylov/tridiagonal_root.hpp"

namespace perrin {

enum class RootVerdict { kAccurate, kInaccurate, kNegative, kNotFinite };

struct RootOutcome {
  RootVerdict verdict;
  double least_ritz_value;
};

PERRIN_PORTABLE constexpr std::ptrdiff_t root_scratch_size(std::ptrdiff_t steps) {
  return 3 * (steps + 1) + TridiagonalRoot::scratch_size(steps + 1);
}

/// The steps + 1 weights of q_0, q_1, ... in sqrt(A) q_0, from `norm`[j] = q_j . q_j and
/// `rayleigh`[j] = q_j . A q_j. They mean something only if the verdict is kAccurate.
///
/// The products also give q_steps, though not its diagonal entry. Repeating the last pivot of
/// T = L D L^T guesses that entry and keeps T positive. The result is nearly a step better, and its
/// distance from the plain one estimates the plain one's error, and so overestimates its own.
///
/// Ritz values within `tolerance` of zero count as zero: coincident particles make the matrix
/// singular, and its own error then decides their sign.
PERRIN_PORTABLE RootOutcome root_weights(const double* norm, const double* rayleigh, int steps,
                                         double tolerance, double* scratch, double* weights) {
  for (int j = 0; j <= steps; ++j) weights[j] = 0;
  if (norm[0] == 0) return {RootVerdict::kAccurate, 0};
  double* alpha = scratch;
  double* beta = alpha + steps + 1;
  double* plain = beta + steps + 1;
  scratch = plain + steps + 1;

  double pivot = 0;
  double largest = 0;
  for (int j = 0; j < steps; ++j) {
    alpha[j] = rayleigh[j] / norm[j];
    beta[j] = std::sqrt(norm[j + 1]);
    if (!std::isfinite(alpha[j] + beta[j])) return {RootVerdict::kNotFinite, 0};
    pivot = alpha[j] - (j > 0 ? norm[j] / pivot : 0);
    largest = std::fmax(largest, alpha[j]);
  }
  const TridiagonalRoot root(steps, alpha, beta, scratch);
  const double least = root.least_eigenvalue();
  if (least < -tolerance) return {RootVerdict::kNegative, least};

  const bool exhausted = beta[steps - 1] < 0.01 * tolerance;
  root.first_column(exhausted ? weights : plain);
  if (!exhausted) {
    if (pivot <= 0) return {RootVerdict::kInaccurate, least};
    alpha[steps] = pivot + norm[steps] / pivot;
    TridiagonalRoot(steps + 1, alpha, beta, scratch).first_column(weights);
    double squares = weights[steps] * weights[steps];
    for (int j = 0; j < steps; ++j) squares += (weights[j] - plain[j]) * (weights[j] - plain[j]);
    // Where many steps are needed, each gains less, and the better root is less far ahead.
    const double allowed = tolerance * std::fmin(1.0, 4.0 / steps);
    // An error e in a root of size sqrt(alpha) is an error 2 sqrt(alpha) e in the covariance.
    if (4 * largest * squares > allowed * allowed) return {RootVerdict::kInaccurate, least};
  }
  for (int j = 0; j < (exhausted ? steps : steps + 1); ++j) {
    weights[j] *= std::sqrt(norm[0] / norm[j]);
  }
  return {RootVerdict::kAccurate, least};
}

}  // namespace perrin
