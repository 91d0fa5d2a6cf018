#pragma once

#include <cmath>
#include <numbers>

#include "core/math/portable.hpp"

// The kernels work in units of the radius a and of the single-sphere mobility 1 / (6 pi eta a).
namespace perrin {

/// The wave half's share of the RPY tensor: 6 pi w(k) (I - kk/k^2) / k^2, with
///
///     w(k) = chi(k) (1 + b k^2),    chi(k) = (c / sinh c) sinh(z) / z,    z^2 = c^2 - k^2 r_c^2
///
/// and zero for k r_c >= c. The Kaiser-Bessel window chi is nearly compact in both spaces, and b
/// makes w match sinc^2(k) to second order, which confines the remainder to r < r_c.
template <class Real>
struct RpyWindow {
  Real cutoff_squared;
  Real shape_squared;
  Real edge;       ///< c / sinh c
  Real curvature;  ///< b

  static RpyWindow of(double cutoff, double shape) {
    const double m = cutoff * cutoff * (1 / std::tanh(shape) - 1 / shape) / (2 * shape);
    return {Real(cutoff * cutoff), Real(shape * shape), Real(shape / std::sinh(shape)),
            Real(m - 1.0 / 3)};
  }

  [[nodiscard]] PERRIN_PORTABLE Real band_squared() const { return shape_squared / cutoff_squared; }

  [[nodiscard]] PERRIN_PORTABLE Real weight(Real k_squared) const {
    const Real z_squared = shape_squared - k_squared * cutoff_squared;
    if (z_squared <= 0) return 0;
    const Real z = std::sqrt(z_squared);
    return edge * std::sinh(z) / z * (1 + curvature * k_squared);
  }

  /// The scalar in front of the projector.
  [[nodiscard]] PERRIN_PORTABLE Real green(Real k_squared) const {
    return Real(6 * std::numbers::pi) * weight(k_squared) / k_squared;
  }
};

/// The shortest cutoff at which w is nowhere negative, so that the wave half has a square root.
inline double shortest_usable_cutoff(double shape) {
  const double half_moment = (shape / std::tanh(shape) - 1) / 2;  // m (c / r_c)^2
  return std::fmax(2.5, shape / std::sqrt(3 * (1 + half_moment)) * (1 + 1e-6));
}

/// From this cutoff on w <= sinc^2, so the near half is positive in any configuration.
inline double shortest_proven_cutoff(double shape) {
  return std::fmax(shortest_usable_cutoff(shape), shape / std::numbers::pi + 0.3);
}

}  // namespace perrin
