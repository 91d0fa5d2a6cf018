#pragma once

#include <cmath>

#include "core/math/vec3.hpp"

namespace perrin {

/// isotropic I + axial d d^T, for a separation d.
template <class Real>
struct PairTensor {
  Real isotropic, axial;

  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> times(Vec3<Real> d, Vec3<Real> force) const {
    return isotropic * force + axial * dot(d, force) * d;
  }
};

/// The near half for one pair: free-space RPY, overlaps included, less the wave half's free-space
/// form. At r = 0 it is the self term, so a particle is simply its own neighbour.
template <class Real>
struct RpyPair {
  static constexpr int kTerms = sizeof(Real) == 4 ? 12 : 21;

  Real cutoff_squared;
  Real to_unit_interval;  ///< 2 / r_c^2
  /// The wave half, as polynomials in 2 r^2 / r_c^2 - 1.
  Real isotropic[kTerms];
  Real axial[kTerms];

  static RpyPair fit(double cutoff, double shape);

  /// Free of branches, so that a loop over pairs vectorises.
  PERRIN_PORTABLE PairTensor<Real> operator()(Real r_squared) const {
    const Real t = r_squared * to_unit_interval - 1;
    Real smooth_isotropic = isotropic[kTerms - 1];
    Real smooth_axial = axial[kTerms - 1];
    PERRIN_UNROLL
    for (int n = kTerms - 2; n >= 0; --n) {
      smooth_isotropic = smooth_isotropic * t + isotropic[n];
      smooth_axial = smooth_axial * t + axial[n];
    }

    const Real inverse = inverse_sqrt(r_squared + Real(1e-30));
    const Real inverse2 = inverse * inverse;
    const bool overlap = r_squared < 4;
    const Real whole_isotropic = overlap ? 1 - Real(9.0 / 32) * r_squared * inverse
                                         : inverse * (Real(0.75) + Real(0.5) * inverse2);
    const Real whole_axial =
        inverse * (overlap ? Real(3.0 / 32) : inverse2 * (Real(0.75) - Real(1.5) * inverse2));
    return {whole_isotropic - smooth_isotropic, whole_axial - smooth_axial};
  }

 private:
  static PERRIN_PORTABLE Real inverse_sqrt(Real x) {
#ifdef __CUDA_ARCH__
    return rsqrt(x);
#else
    return 1 / std::sqrt(x);
#endif
  }
};

}  // namespace perrin
