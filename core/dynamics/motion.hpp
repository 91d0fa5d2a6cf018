#pragma once

#include <cmath>
#include <cstring>

#include "core/device/block.hpp"
#include "core/math/box.hpp"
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

/// The first step in which a force threw a particle too far, or a position was lost. Its words suit
/// a GPU's atomics.
struct Runaway {
  static constexpr unsigned long long kNever = ~0ULL;

  unsigned long long step = kNever;
  unsigned long long worst =
      0;  ///< a float's bits, for how far the force pushed, above the particle
  unsigned long long first_without_force =
      kNever;  ///< the lowest particle whose force is not finite

  static PERRIN_PORTABLE unsigned long long rank(float push, int particle) {
    unsigned bits = 0;
    std::memcpy(&bits, &push, sizeof bits);
    return static_cast<unsigned long long>(bits) << 32U | static_cast<unsigned>(particle);
  }
};

struct MoveLimit {
  double length;
  double mobility_dt;
};

/// positions += unit (first + second), either of which may be empty. The steps are added to `sums`,
/// and the motion of the flow is not.
struct Move {
  Block positions;
  ConstBlock first, second;
  double unit;
  const int* type_of;
  int types;
  DisplacementSums* sums;  ///< by type
  ConstBlock forces;
  const MoveLimit* limits;  ///< by type
  Runaway* runaway;
  std::uint64_t step_number;
  double strain;

  /// Adds a particle's step to `sum`, and returns it.
  PERRIN_PORTABLE Vec3d count(int particle, DisplacementSums& sum) const {
    Vec3d step{};
    if (!first.empty()) step += unit * first.data[particle];
    if (!second.empty()) step += unit * second.data[particle];
    sum.displacement += step;
    sum.squared += dot(step, step);
    return step;
  }

  /// Calls alarm(push) if the particle ran away. Noise and hydrodynamics can each make one of the
  /// two lengths long, so it takes both.
  template <class Alarm>
  PERRIN_PORTABLE void apply(int particle, int type, DisplacementSums& sum, Alarm alarm) const {
    const Vec3d step = count(particle, sum);
    positions.data[particle] = sheared(positions.data[particle], strain) + step;
    const auto [length, mobility_dt] = limits[type];
    if (dot(step, step) < length * length) return;
    const double push = forces.empty() ? 0 : mobility_dt * norm(forces.data[particle]);
    if (push <= length && std::isfinite(dot(step, step))) return;
    alarm(std::isfinite(push) ? static_cast<float>(std::fmin(push, 1e38)) : HUGE_VALF);
  }
};

}  // namespace perrin
