#pragma once

#include <cmath>
#include <numbers>

#include "core/kernels/window.hpp"

// Spheres work in units of a radius a and of the single-sphere mobility 1 / (6 pi eta a). Their
// wave half is 6 pi w(k) (I - kk/k^2) / k^2, where w matches sinc(k a_i) sinc(k a_j) to second
// order.
namespace perrin {

inline constexpr double kSixPi = 6 * std::numbers::pi;

/// For w = chi (1 + first k^2 + second k^4).
inline Green<double> stokes_green(const Window<double>& window, double first, double second = 0) {
  const double band = window.band_squared();
  return {window, {{kSixPi, kSixPi * first * band, kSixPi * second * band * band}}, 0, 0};
}

/// Equal spheres have w = chi (1 + (m - 1/3) k^2).
inline Green<double> rpy_green(double cutoff, double shape) {
  const auto window = Window<double>::of(cutoff, shape);
  return stokes_green(window, window.moment - 1.0 / 3);
}

/// Unequal ones have w = chi ((1 + b_i k^2) (1 + b_j k^2) + m k^2), with this b. It is a sum of two
/// squares, and so has a root.
PERRIN_PORTABLE double faxen_factor(double radius) { return -radius * radius / 6; }

/// The shortest cutoff at which w is nowhere negative, so that the wave half has a square root.
inline double shortest_usable_cutoff(double shape) {
  const double half_moment = (shape / std::tanh(shape) - 1) / 2;  // m (c / r_c)^2
  return std::fmax(2.5, shape / std::sqrt(3 * (1 + half_moment)) * (1 + 1e-6));
}

/// From this cutoff on w <= sinc^2, so the near half of equal spheres is positive in any
/// configuration.
inline double shortest_proven_cutoff(double shape) {
  return std::fmax(shortest_usable_cutoff(shape), shape / std::numbers::pi + 0.3);
}

}  // namespace perrin
