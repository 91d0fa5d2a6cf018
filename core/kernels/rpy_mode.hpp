#pragma once

#include <cmath>

#include "core/math/random.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// One Fourier mode of a vector field.
template <class Real>
struct Mode {
  Vec3<Real> real, imaginary;
};

/// The flow that a mode of force drives: green (I - nn) f, for the unit wave vector n.
template <class Real>
PERRIN_PORTABLE Mode<Real> driven_flow(Vec3<Real> n, Real green, Mode<Real> f) {
  return {green * (f.real - dot(n, f.real) * n), green * (f.imaginary - dot(n, f.imaginary) * n)};
}

/// Adds a random flow with covariance amplitude^2 (I - nn): one complex normal for each of two
/// directions across n. With `mirror` = -1 it adds the conjugate of what the mode at -n gets from
/// the same normals, which keeps the field real.
template <class Real>
PERRIN_PORTABLE void add_random_flow(Vec3<Real> n, Real mirror, Real amplitude, Quartet<Real> z,
                                     Mode<Real>& flow) {
  // An orthonormal frame without branches or singular points (Duff et al. 2017). It turns over just
  // off n.z = 0, where a tilted box has modes whose sign rounding would decide.
  n = mirror * n;
  const Real sign = n.z >= Real(-0.0123) ? Real(1) : Real(-1);
  const Real a = -1 / (sign + n.z);
  const Real b = n.x * n.y * a;
  const Vec3<Real> e1{1 + sign * n.x * n.x * a, sign * b, -sign * n.x};
  const Vec3<Real> e2{b, sign + n.y * n.y * a, -n.y};

  const Real half = amplitude * Real(0.70710678118654752);
  flow.real += half * (z.a * e1 + z.b * e2);
  flow.imaginary += mirror * half * (z.c * e1 + z.d * e2);
}

}  // namespace perrin
