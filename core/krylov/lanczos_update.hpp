#pragma once

#include <cmath>

#include "core/math/portable.hpp"

namespace perrin {

/// q_{j+1} = product A q_j + current q_j + previous q_{j-1}. The vectors are left unnormalised,
/// which saves a pass over them; |q_{j+1}| is then the off-diagonal beta_j.
struct LanczosUpdate {
  double product, current, previous;

  /// From q_j . q_j, q_j . A q_j and q_{j-1} . q_{j-1}, which is zero in the first step.
  static PERRIN_PORTABLE LanczosUpdate of(double norm, double rayleigh, double previous_norm) {
    if (norm <= 0) return {0, 0, 0};
    const double inverse_length = 1 / std::sqrt(norm);
    return {inverse_length, -inverse_length * rayleigh / norm,
            previous_norm > 0 ? -std::sqrt(norm / previous_norm) : 0};
  }
};

}  // namespace perrin
