#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/math/box.hpp"

namespace perrin {

struct ParticleType {
  std::string name;
  double radius = 1;  ///< the harmonic mean, if its particles have their own
  double charge = 0;
};

/// Particles in a box, in input order. Positions are continuous: they are never wrapped.
struct System {
  Box box;
  std::vector<ParticleType> types;
  std::vector<int> type_of;  ///< for each particle, an index into `types`
  std::vector<Vec3d> positions;
  std::vector<double> own_radii = {};  ///< for each particle; empty if the types give them all

  [[nodiscard]] double radius_of(std::size_t particle) const {
    return own_radii.empty() ? types[type_of[particle]].radius : own_radii[particle];
  }
  [[nodiscard]] std::vector<double> all_radii() const;
  /// By type.
  [[nodiscard]] std::vector<double> smallest_radii() const;
  /// Takes a radius for each particle, and gives each type that has particles their mean.
  void set_radii(std::vector<double> radii);
};

/// U = k/2 (a_i + a_j - r)^2 while two particles overlap.
struct Repulsion {
  double stiffness = 0;
};

struct ConstantForce {
  Vec3d force{};
};

/// U = k/2 (x - x0)^2 along each axis.
struct Trap {
  Vec3d stiffness{};
  /// x0 is the image of this that is nearest to a particle's `start`, or else that start itself.
  std::optional<Vec3d> center = std::nullopt;
  /// The positions when the trap was switched on; empty if those are the system's own.
  std::vector<Vec3d> start = {};
};

/// No potential: an overlapping pair gets the force that brings it back to contact in one step.
struct HardSpheres {};

/// U = q_i q_j / (4 pi permittivity r), or kT bjerrum_length q_i q_j / r. One of the two is given.
struct CoulombForce {
  std::optional<double> bjerrum_length = std::nullopt;
  std::optional<double> permittivity = std::nullopt;
};

struct Force {
  std::string name;
  std::variant<Repulsion, ConstantForce, Trap, HardSpheres, CoulombForce> law;
  /// The types it acts on, as indices into System::types; empty for all. A pair force acts
  /// between two particles when both are of these types.
  std::vector<int> types;

  [[nodiscard]] bool acts_on(std::size_t type) const {
    return types.empty() || std::ranges::count(types, type) > 0;
  }
};

}  // namespace perrin
