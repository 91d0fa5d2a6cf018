#pragma once

#include <span>

#include "core/math/vec3.hpp"

namespace perrin {

/// `d` less the whole lattice vectors that leave each of its fractions within a half.
PERRIN_PORTABLE Vec3d nearest_image(const Basis<double>& lattice, const Basis<double>& to_fraction,
                                    Vec3d d) {
  const Vec3d s = to_fraction.project(d);
  return d - lattice.combine({std::rint(s.x), std::rint(s.y), std::rint(s.z)});
}

/// Where simple shear carries a point.
PERRIN_PORTABLE Vec3d sheared(Vec3d point, double strain) {
  return {point.x + strain * point.y, point.y, point.z};
}

/// A periodic cell, given by any three independent lattice vectors, or open space.
class Box {
 public:
  /// Throws InputError if the vectors are not finite or enclose no volume.
  explicit Box(const Basis<double>& vectors);
  /// For vectors that a user gave. Also throws if the box is too slender for the sums to end.
  static Box from_input(const Basis<double>& vectors);
  static Box with_edges(Vec3d edges);
  static Box cube(double edge) { return with_edges({edge, edge, edge}); }
  /// Its vectors are zero and its volume infinite, so a point is its own nearest image.
  static Box open() { return {}; }

  [[nodiscard]] bool is_open() const { return std::isinf(volume_); }

  [[nodiscard]] const Basis<double>& vectors() const { return vectors_; }
  /// Rows g_i with g_i . a_j = delta_ij; a wave vector is 2 pi times a whole combination of them.
  [[nodiscard]] const Basis<double>& reciprocal() const { return reciprocal_; }
  [[nodiscard]] double volume() const { return volume_; }
  [[nodiscard]] Vec3d lengths() const;
  /// The distances between opposite faces.
  [[nodiscard]] Vec3d widths() const;

  [[nodiscard]] Vec3d fractional(Vec3d position) const { return reciprocal_.project(position); }
  [[nodiscard]] Vec3d cartesian(Vec3d fraction) const { return vectors_.combine(fraction); }
  [[nodiscard]] Vec3d nearest_image(Vec3d d) const {
    return perrin::nearest_image(vectors_, reciprocal_, d);
  }

  /// The image of a point that lies in the cell.
  [[nodiscard]] Vec3d wrapped(Vec3d position) const {
    const Vec3d s = fractional(position);
    return position - cartesian({std::floor(s.x), std::floor(s.y), std::floor(s.z)});
  }

  /// Throws InputError for a position so far off that rounding blurs its place in the cell.
  void require_within_reach(std::span<const Vec3d> positions) const;

  /// The same lattice, spanned by its shortest vectors.
  [[nodiscard]] Box reduced() const;
  [[nodiscard]] Box scaled(double factor) const {
    return is_open() ? *this : Box(vectors_.scaled(factor));
  }

 private:
  Box() = default;

  Basis<double> vectors_{};
  Basis<double> reciprocal_{};
  double volume_ = HUGE_VAL;
};

}  // namespace perrin
