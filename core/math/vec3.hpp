#pragma once

#include <cmath>

#include "core/math/portable.hpp"

namespace perrin {

template <class T>
struct Vec3 {
  T x, y, z;

  PERRIN_PORTABLE T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  PERRIN_PORTABLE T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  template <class U>
  [[nodiscard]] PERRIN_PORTABLE Vec3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }

  PERRIN_PORTABLE Vec3& operator+=(Vec3 b) { return *this = *this + b; }
  PERRIN_PORTABLE Vec3& operator-=(Vec3 b) { return *this = *this - b; }

  friend PERRIN_PORTABLE Vec3 operator+(Vec3 a, Vec3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend PERRIN_PORTABLE Vec3 operator-(Vec3 a, Vec3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  friend PERRIN_PORTABLE Vec3 operator*(T s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
  friend PERRIN_PORTABLE bool operator==(Vec3 a, Vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

using Vec3d = Vec3<double>;
using Vec3i = Vec3<int>;

template <class T>
PERRIN_PORTABLE T dot(Vec3<T> a, Vec3<T> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
PERRIN_PORTABLE Vec3<T> cross(Vec3<T> a, Vec3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
PERRIN_PORTABLE T norm(Vec3<T> a) {
  return std::sqrt(dot(a, a));
}

/// Three vectors, as the rows of a matrix.
template <class T>
struct Basis {
  Vec3<T> a, b, c;

  PERRIN_PORTABLE Vec3<T>& operator[](int row) { return row == 0 ? a : row == 1 ? b : c; }
  PERRIN_PORTABLE Vec3<T> operator[](int row) const { return row == 0 ? a : row == 1 ? b : c; }

  bool operator==(const Basis&) const = default;

  /// s.x a + s.y b + s.z c
  [[nodiscard]] PERRIN_PORTABLE Vec3<T> combine(Vec3<T> s) const {
    return s.x * a + s.y * b + s.z * c;
  }
  /// (a.v, b.v, c.v)
  [[nodiscard]] PERRIN_PORTABLE Vec3<T> project(Vec3<T> v) const {
    return {dot(a, v), dot(b, v), dot(c, v)};
  }
  [[nodiscard]] PERRIN_PORTABLE Basis scaled(T s) const { return {s * a, s * b, s * c}; }

  template <class U>
  [[nodiscard]] PERRIN_PORTABLE Basis<U> as() const {
    return {a.template as<U>(), b.template as<U>(), c.template as<U>()};
  }
};

}  // namespace perrin
