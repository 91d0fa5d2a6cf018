#include "core/math/box.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace perrin {
namespace {

/// Replaces `v` by the shortest of the candidates v - i p - j q that lie near its projections.
bool shorten(Vec3d& v, Vec3d p, Vec3d q) {
  const double along_p = std::round(dot(v, p) / dot(p, p));
  const double along_q = std::round(dot(v, q) / dot(q, q));
  bool shortened = false;
  for (const Vec3d candidate :
       {v - along_p * p, v - along_q * q, v + p + q, v + p - q, v - p + q, v - p - q}) {
    if (dot(candidate, candidate) < dot(v, v) * (1 - 1e-12)) {
      v = candidate;
      shortened = true;
    }
  }
  return shortened;
}

}  // namespace

Box::Box(const Basis<double>& vectors)
    : vectors_(vectors), volume_(dot(vectors.a, cross(vectors.b, vectors.c))) {
  const auto& [a, b, c] = vectors;
  if (!std::isfinite(volume_) || std::abs(volume_) <= 1e-12 * norm(a) * norm(b) * norm(c)) {
    throw InputError("the box encloses no volume; give three finite, independent lattice vectors");
  }
  reciprocal_ = Basis<double>{cross(b, c), cross(c, a), cross(a, b)}.scaled(1 / volume_);
  volume_ = std::abs(volume_);
}

Box Box::from_input(const Basis<double>& vectors) {
  constexpr double kMostSlender = 1e5;
  const Box box(vectors);
  const Vec3d edges = box.reduced().lengths();
  const auto [shortest, longest] = std::minmax({edges.x, edges.y, edges.z});
  if (longest > kMostSlender * shortest) {
    throw InputError(
        fmt::format("the box repeats every {:.8g} one way and every {:.8g} another; their ratio "
                    "may be {} at most",
                    shortest, longest, kMostSlender));
  }
  return box;
}

void Box::require_within_reach(std::span<const Vec3d> positions) const {
  constexpr double kMostBoxes = 1e9;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Vec3d s = fractional(positions[i]);
    const double boxes = std::max({std::abs(s.x), std::abs(s.y), std::abs(s.z)});
    if (boxes > kMostBoxes) {
      throw InputError(fmt::format(
          "particle {} (counting from 0) is {:.3g} boxes from the origin, and past {:g} "
          "rounding blurs its place in the box",
          i, boxes, kMostBoxes));
    }
  }
}

Box Box::with_edges(Vec3d edges) {
  return Box({{edges.x, 0, 0}, {0, edges.y, 0}, {0, 0, edges.z}});
}

Vec3d Box::lengths() const { return {norm(vectors_.a), norm(vectors_.b), norm(vectors_.c)}; }

Vec3d Box::widths() const {
  return {1 / norm(reciprocal_.a), 1 / norm(reciprocal_.b), 1 / norm(reciprocal_.c)};
}

Box Box::reduced() const {
  if (is_open()) return *this;
  Basis<double> basis = vectors_;
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = 0; i < 3; ++i) {
      changed |= shorten(basis[i], basis[(i + 1) % 3], basis[(i + 2) % 3]);
    }
  }
  return Box(basis);
}

}  // namespace perrin
