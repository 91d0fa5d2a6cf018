#pragma once

#include <cmath>

#include "core/math/polynomial.hpp"

namespace perrin {

/// The Kaiser-Bessel window, which is nearly compact in both spaces:
///
///     chi(k) = (c / sinh c) sinh(z) / z,    z^2 = c^2 - k^2 r_c^2,    and 0 for k r_c >= c.
template <class Real>
struct Window {
  Real cutoff_squared;
  Real shape_squared;
  Real edge;    ///< c / sinh c
  Real moment;  ///< m in chi = 1 - m k^2 + ...

  static Window of(double cutoff, double shape) {
    return {Real(cutoff * cutoff), Real(shape * shape), Real(shape / std::sinh(shape)),
            Real(cutoff * cutoff * (1 / std::tanh(shape) - 1 / shape) / (2 * shape))};
  }

  [[nodiscard]] PERRIN_PORTABLE Real band_squared() const { return shape_squared / cutoff_squared; }

  PERRIN_PORTABLE Real operator()(Real k_squared) const {
    const Real z_squared = shape_squared - k_squared * cutoff_squared;
    if (z_squared <= 0) return 0;
    const Real z = std::sqrt(z_squared);
    return edge * std::sinh(z) / z;
  }

  /// d chi / d k^2
  [[nodiscard]] PERRIN_PORTABLE Real slope(Real k_squared) const {
    const Real z_squared = shape_squared - k_squared * cutoff_squared;
    if (z_squared <= 0) return 0;
    const Real z = std::sqrt(z_squared);
    return edge * cutoff_squared * (std::sinh(z) / z - std::cosh(z)) / (2 * z_squared);
  }
};

inline constexpr int kNumeratorTerms = 3;

/// What the wave half multiplies a mode by: chi(k) N(k^2) / (k^2 + kappa^2). N makes it match the
/// kernel at its poles, which confines the remainder to r < r_c.
template <class Real>
struct Green {
  Window<Real> window;
  Polynomial<Real, kNumeratorTerms> numerator;  ///< in (k / band)^2
  Real screening_squared;
  Real at_zero;  ///< for the mode k = 0

  [[nodiscard]] PERRIN_PORTABLE Real numerator_at(Real k_squared) const {
    return numerator(k_squared * window.cutoff_squared / window.shape_squared);
  }

  PERRIN_PORTABLE Real operator()(Real k_squared) const {
    const Real chi = window(k_squared);
    return chi == 0 ? 0 : chi * numerator_at(k_squared) / (k_squared + screening_squared);
  }

  /// Its derivative by k^2.
  [[nodiscard]] PERRIN_PORTABLE Real slope(Real k_squared) const {
    const Real of_numerator =
        numerator.slope(k_squared / window.band_squared()) / window.band_squared();
    return (window.slope(k_squared) * numerator_at(k_squared) + window(k_squared) * of_numerator -
            (*this)(k_squared)) /
           (k_squared + screening_squared);
  }

  template <class To>
  [[nodiscard]] Green<To> as() const {
    return {
        {To(window.cutoff_squared), To(window.shape_squared), To(window.edge), To(window.moment)},
        Polynomial<To, kNumeratorTerms>::of(numerator.coefficient),
        To(screening_squared),
        To(at_zero)};
  }
};

}  // namespace perrin
