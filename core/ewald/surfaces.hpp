#pragma once

#include "core/math/vec3.hpp"

namespace perrin {

/// The points that stand for a mixture in the wave half: the centre of each small sphere, and the
/// surface of each large one. They are in the order of their spheres.
struct Surfaces {
  enum class Map {
    kPlace,    ///< the points' positions, from the spheres'
    kShare,    ///< their forces, from the spheres'
    kAverage,  ///< the spheres' velocities, from theirs
  };

  const int* first_point;  ///< by sphere, and then the number of points
  const int* sphere;       ///< by point, like the rest
  const double* weight;
  const Vec3d* offset;

  [[nodiscard]] PERRIN_PORTABLE Vec3d at(Map map, int i, const Vec3d* in) const {
    if (map == Map::kPlace) return in[sphere[i]] + offset[i];
    if (map == Map::kShare) return weight[i] * in[sphere[i]];
    Vec3d sum{};
    for (int point = first_point[i]; point < first_point[i + 1]; ++point) {
      sum += weight[point] * in[point];
    }
    return sum;
  }
};

}  // namespace perrin
