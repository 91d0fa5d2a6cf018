#pragma once

#include <stdexcept>
#include <type_traits>

#include "core/math/portable.hpp"

namespace perrin {

inline constexpr int kWidestStencil = 8;

/// The cardinal B-spline of order P, piece by piece. A particle a fraction t into mesh cell i gives
/// point i + k the weight Sum_d coefficient[d][k] t^d. Pieces from P on are zero.
///
/// The stencil starts at the particle instead of being centred on it. That shifts the whole mesh,
/// and the shift cancels between spreading and gathering.
template <class Real, int P>
struct SplinePieces {
  Real coefficient[P][kWidestStencil];
};

template <class Real, int P>
PERRIN_PORTABLE constexpr SplinePieces<Real, P> spline_pieces() {
  // Cox-de Boor: (n - 1) w_n[k] = (t + n - 1 - k) w_{n-1}[k - 1] + (k + 1 - t) w_{n-1}[k]
  double w[P][P] = {};
  w[0][0] = 1;
  for (int n = 2; n <= P; ++n) {
    for (int k = n - 1; k >= 0; --k) {
      for (int d = n - 1; d >= 0; --d) {
        double sum = (k + 1) * w[d][k] - (d > 0 ? w[d - 1][k] : 0);
        if (k > 0) sum += (n - 1 - k) * w[d][k - 1] + (d > 0 ? w[d - 1][k - 1] : 0);
        w[d][k] = sum / (n - 1);
      }
    }
  }
  SplinePieces<Real, P> pieces{};
  for (int d = 0; d < P; ++d) {
    for (int k = 0; k < P; ++k) pieces.coefficient[d][k] = static_cast<Real>(w[d][k]);
  }
  return pieces;
}

template <class Real, int P>
PERRIN_PORTABLE void spline_weights(Real t, Real* weights) {
  constexpr SplinePieces<Real, P> kPieces = spline_pieces<Real, P>();
  PERRIN_UNROLL
  for (int k = 0; k < P; ++k) {
    Real w = kPieces.coefficient[P - 1][k];
    PERRIN_UNROLL
    for (int d = P - 2; d >= 0; --d) w = w * t + kPieces.coefficient[d][k];
    weights[k] = w;
  }
}

/// The derivatives of those weights.
template <class Real, int P>
PERRIN_PORTABLE void spline_slopes(Real t, Real* slopes) {
  Real lower[P - 1];
  spline_weights<Real, P - 1>(t, lower);
  PERRIN_UNROLL
  for (int k = 0; k < P; ++k) slopes[k] = (k > 0 ? lower[k - 1] : 0) - (k < P - 1 ? lower[k] : 0);
}

/// Calls `body` with the order as a compile-time constant.
template <class Body>
decltype(auto) with_order(int order, Body body) {
  switch (order) {
    case 4:
      return body(std::integral_constant<int, 4>{});
    case 6:
      return body(std::integral_constant<int, 6>{});
    case 8:
      return body(std::integral_constant<int, 8>{});
    default:
      throw std::invalid_argument("the B-spline order must be 4, 6 or 8");
  }
}

}  // namespace perrin
