#pragma once

#include "core/kernels/pair_tensor.hpp"

// What a near half does for one pair of spheres. At r = 0 each gives the self term, so a particle
// is simply its own neighbour. They are free of branches, so that a loop over pairs vectorises.
namespace perrin {

template <class Real>
using EvenTensor = TensorPolynomial<Real, sizeof(Real) == 4 ? 12 : 21>;

/// Equal spheres: free-space RPY, overlaps included, less the wave half's free-space form.
template <class Real>
struct RpyPair {
  static constexpr bool kUsesRadii = false;

  Real cutoff_squared;
  Real to_unit_interval;    ///< 2 / r_c^2
  EvenTensor<Real> smooth;  ///< the wave half, in 2 r^2 / r_c^2 - 1

  static RpyPair fit(double cutoff, double shape);

  PERRIN_PORTABLE PairTensor<Real> operator()(Real r_squared, Real = 1, Real = 1) const {
    const Real inverse = inverse_sqrt(r_squared);
    const Real inverse2 = inverse * inverse;
    const bool overlap = r_squared < 4;
    const PairTensor<Real> whole{
        overlap ? 1 - Real(9.0 / 32) * r_squared * inverse
                : inverse * (Real(0.75) + Real(0.5) * inverse2),
        inverse * (overlap ? Real(3.0 / 32) : inverse2 * (Real(0.75) - Real(1.5) * inverse2))};
    return whole - smooth(r_squared * to_unit_interval - 1);
  }
};

/// RPY in open space for any two radii, with the overlap forms of Zuk, Wajnryb, Mizerski and
/// Szymczak (2014). `per_product` is 1 / (a b).
template <class Real>
PERRIN_PORTABLE PairTensor<Real> rpy_in_open_space(Real r_squared, Real a, Real b,
                                                   Real per_product) {
  const Real inverse = inverse_sqrt(r_squared);
  const Real inverse2 = inverse * inverse;
  const Real faxen = (a * a + b * b) * inverse2;
  const Real inside = (a - b) * (a - b) * inverse2;  // 1 or more if one holds the other
  const Real lens = per_product * Real(1.0 / 32) * inverse;
  const bool apart = r_squared >= (a + b) * (a + b);
  const Real overlapping =
      inside >= 1 ? (a < b ? a : b) * per_product
                  : (a + b) / 2 * per_product - lens * r_squared * (inside + 3) * (inside + 3);
  return {apart ? inverse * (Real(0.75) + Real(0.25) * faxen) : overlapping,
          apart         ? Real(0.75) * inverse * inverse2 * (1 - faxen)
          : inside >= 1 ? 0
                        : 3 * lens * (inside - 1) * (inside - 1)};
}

template <class Real>
PERRIN_PORTABLE PairTensor<Real> rpy_in_open_space(Real r_squared, Real a, Real b) {
  return rpy_in_open_space(r_squared, a, b, 1 / (a * b));
}

/// Unequal spheres' tensors are multiplied by this, which makes the diagonal even and so helps
/// Lanczos. A term divides what goes in and what comes out by sqrt(a).
template <class Real>
PERRIN_PORTABLE Real balancing(Real a, Real b) {
  return a * b * inverse_sqrt(a * b);
}

/// Unequal spheres. A large one, which has a negative radius here, is left to LargePair.
template <class Real>
struct MixturePair {
  static constexpr bool kUsesRadii = true;

  Real cutoff_squared;
  Real to_unit_interval;
  /// The wave half's terms in 1, a^2 + b^2 and a^2 b^2.
  EvenTensor<Real> smooth[3];

  static MixturePair fit(double cutoff, double shape);

  PERRIN_PORTABLE PairTensor<Real> operator()(Real r_squared, Real a, Real b) const {
    const Real t = r_squared * to_unit_interval - 1;
    const PairTensor<Real> wave =
        smooth[0](t) + (a * a + b * b) * smooth[1](t) + a * a * b * b * smooth[2](t);
    const Real first = std::abs(a);
    const Real second = std::abs(b);
    const Real per_root = inverse_sqrt(first * second);
    const Real weight = (a < b ? a : b) < 0 ? 0 : first * second * per_root;  // the balancing
    return weight * (rpy_in_open_space(r_squared, first, second, per_root * per_root) - wave);
  }
};

}  // namespace perrin
