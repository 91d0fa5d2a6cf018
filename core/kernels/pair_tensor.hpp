#pragma once

#include <cmath>

#include "core/math/polynomial.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// isotropic I + axial d d^T, for a separation d. For a scalar kernel the potential is `isotropic`,
/// and the field is `axial` times the way from the source.
template <class Real>
struct PairTensor {
  Real isotropic, axial;

  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> times(Vec3<Real> d, Vec3<Real> force) const {
    return isotropic * force + axial * dot(d, force) * d;
  }

  friend PERRIN_PORTABLE PairTensor operator+(PairTensor a, PairTensor b) {
    return {a.isotropic + b.isotropic, a.axial + b.axial};
  }
  friend PERRIN_PORTABLE PairTensor operator-(PairTensor a, PairTensor b) {
    return {a.isotropic - b.isotropic, a.axial - b.axial};
  }
  friend PERRIN_PORTABLE PairTensor operator*(Real s, PairTensor a) {
    return {s * a.isotropic, s * a.axial};
  }
};

/// A PairTensor as a function on [-1, 1].
template <class Real, int Terms>
struct TensorPolynomial {
  Polynomial<Real, Terms> isotropic, axial;

  template <class Function>
  static TensorPolynomial fit(Function function) {
    std::vector<double> isotropic_values;
    std::vector<double> axial_values;
    for (const double t : chebyshev_nodes(Terms)) {
      const PairTensor<double> value = function(t);
      isotropic_values.push_back(value.isotropic);
      axial_values.push_back(value.axial);
    }
    return {Polynomial<Real, Terms>::of(interpolate(isotropic_values)),
            Polynomial<Real, Terms>::of(interpolate(axial_values))};
  }

  PERRIN_PORTABLE PairTensor<Real> operator()(Real t) const { return {isotropic(t), axial(t)}; }
};

/// Finite at 0.
template <class Real>
PERRIN_PORTABLE Real inverse_sqrt(Real x) {
#ifdef __CUDA_ARCH__
  return rsqrt(x + Real(1e-30));
#else
  return 1 / std::sqrt(x + Real(1e-30));
#endif
}

}  // namespace perrin
