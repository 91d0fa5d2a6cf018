#pragma once

#include <cmath>

#include "core/math/vec3.hpp"

namespace perrin::validation {

/// The shortest image of `separation` in a cube.
inline Vec3d nearest_image(Vec3d separation, double edge) {
  const auto nearest = [edge](double x) { return x - edge * std::rint(x * (1 / edge)); };
  return {nearest(separation.x), nearest(separation.y), nearest(separation.z)};
}

}  // namespace perrin::validation
