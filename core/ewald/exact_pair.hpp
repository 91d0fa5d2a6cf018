#pragma once

#include <optional>
#include <vector>

#include "core/ewald/exact_parts.hpp"

namespace perrin::exact {

/// The mobility of a pair at separation r, as `identity` I + `dyad` r r.
struct PairMobility {
  double identity;
  double dyad;
};

/// A PairMobility as polynomials in t = scale r^2 + offset, with t in [-1, 1].
struct PairPolynomial {
  static constexpr int kTermsAtOnce = 4;

  double scale;
  double offset;
  /// Highest power first; a multiple of kTermsAtOnce of them.
  std::vector<PairMobility> terms;
};

/// 1 where x >= 0 and 0 elsewhere, in a form that keeps a loop free of branches.
PERRIN_PORTABLE double step(double x) { return 0.5 + std::copysign(0.5, x); }

/// Rotne-Prager-Yamakawa in open space, overlapping or not.
PERRIN_PORTABLE PairMobility open_space_pair(double r_squared) {
  const double r = std::sqrt(r_squared + 1e-60);  // keeps 1 / r^5 finite at r = 0
  const double inverse = 1 / r;
  const double inverse2 = inverse * inverse;
  const double apart = step(r - 2);
  const double overlapping = 1 - apart;
  return {apart * inverse * (0.75 + 0.5 * inverse2) + overlapping * (1 - 9.0 / 32 * r),
          inverse * (apart * inverse2 * (0.75 - 1.5 * inverse2) + overlapping * (3.0 / 32))};
}

/// Minus the wave half in open space, from r = 0 to the cutoff. Adding open_space_pair gives the
/// near half.
PairPolynomial fit_screening(const Split& split);

/// The whole near half for `inner` <= r <= `outer`, if a short polynomial can follow it there.
std::optional<PairPolynomial> fit_shell(const Split& split, double inner, double outer);

}  // namespace perrin::exact
