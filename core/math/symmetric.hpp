#pragma once

#include "core/math/vec3.hpp"

namespace perrin {

/// A symmetric 3 x 3 tensor.
struct Symmetric {
  static constexpr int kComponents = 6;

  double component[kComponents];  ///< xx, yy, zz, xy, xz and yz

  static PERRIN_PORTABLE Symmetric isotropic(double value) { return {{value, value, value}}; }

  /// (a b + b a) / 2
  static PERRIN_PORTABLE Symmetric outer(Vec3d a, Vec3d b) {
    return {{a.x * b.x, a.y * b.y, a.z * b.z, (a.x * b.y + a.y * b.x) / 2,
             (a.x * b.z + a.z * b.x) / 2, (a.y * b.z + a.z * b.y) / 2}};
  }

  PERRIN_PORTABLE Symmetric& operator+=(const Symmetric& other) {
    PERRIN_UNROLL
    for (int n = 0; n < kComponents; ++n) component[n] += other.component[n];
    return *this;
  }

  friend PERRIN_PORTABLE Symmetric operator+(Symmetric a, const Symmetric& b) { return a += b; }
  friend PERRIN_PORTABLE Symmetric operator*(double factor, Symmetric tensor) {
    PERRIN_UNROLL
    for (double& each : tensor.component) each *= factor;
    return tensor;
  }
};

}  // namespace perrin
