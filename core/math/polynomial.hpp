#pragma once

#include <span>
#include <vector>

#include "core/math/portable.hpp"

// Polynomials, as their coefficients from the constant up.
namespace perrin {

/// The points in (-1, 1) at which interpolation is nearly the best fit.
std::vector<double> chebyshev_nodes(int count);

/// The polynomial through values at those points.
std::vector<double> interpolate(std::span<const double> values);

/// p(scale x + offset)
std::vector<double> substitute(std::span<const double> p, double scale, double offset);

template <class Real, int Terms>
struct Polynomial {
  Real coefficient[Terms];

  static Polynomial of(std::span<const double> coefficients) {
    Polynomial p{};
    for (std::size_t n = 0; n < coefficients.size(); ++n) p.coefficient[n] = Real(coefficients[n]);
    return p;
  }

  PERRIN_PORTABLE Real operator()(Real x) const {
    Real sum = coefficient[Terms - 1];
    PERRIN_UNROLL
    for (int n = Terms - 2; n >= 0; --n) sum = sum * x + coefficient[n];
    return sum;
  }

  [[nodiscard]] PERRIN_PORTABLE Real slope(Real x) const {
    Real sum = 0;
    PERRIN_UNROLL
    for (int n = Terms - 1; n > 0; --n) sum = sum * x + Real(n) * coefficient[n];
    return sum;
  }
};

}  // namespace perrin
