#pragma once

#include <cmath>

#include "core/device/block.hpp"
#include "core/math/random.hpp"

namespace perrin {

/// Sums of single-step displacements over the particles of one type and over some steps.
struct DisplacementSums {
  Vec3d displacement{};
  double squared = 0;
};

/// One step's displacements without hydrodynamic interactions.
struct FreeMotion {
  ConstBlock forces;  ///< empty for none
  const int* type_of;
  const double* mobility_dt;  ///< by type, or by particle if `type_of` is null
  double kT;
  NormalSource noise;

  [[nodiscard]] PERRIN_PORTABLE Vec3d of(int particle, Vec3d normals) const {
    const double mobility = mobility_dt[type_of != nullptr ? type_of[particle] : particle];
    const Vec3d kick = std::sqrt(2 * kT * mobility) * normals;
    return forces.empty() ? kick : kick + mobility * forces.data[particle];
  }
};

/// positions += unit (first + second), either of which may be empty. The steps are added to `sums`.
struct Move {
  Block positions;
  ConstBlock first, second;
  double unit;
  const int* type_of;
  int types;
  DisplacementSums* sums;  ///< by type

  PERRIN_PORTABLE void apply(int particle, DisplacementSums& sum) const {
    Vec3d step{};
    if (!first.empty()) step += unit * first.data[particle];
    if (!second.empty()) step += unit * second.data[particle];
    positions.data[particle] += step;
    sum.displacement += step;
    sum.squared += dot(step, step);
  }
};

}  // namespace perrin
