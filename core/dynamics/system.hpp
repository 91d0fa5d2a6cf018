#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/math/box.hpp"

namespace perrin {

struct ParticleType {
  std::string name;
  double radius = 1;
};

/// Particles in a box, in input order. Positions are continuous: they are never wrapped.
struct System {
  Box box;
  std::vector<ParticleType> types;
  std::vector<int> type_of;  ///< for each particle, an index into `types`
  std::vector<Vec3d> positions;
};

/// U = k/2 (a_i + a_j - r)^2 while two particles overlap.
struct Repulsion {
  double stiffness = 0;
};

struct ConstantForce {
  Vec3d force{};
};

struct Force {
  std::string name;
  std::variant<Repulsion, ConstantForce> law;
  /// The types it acts on, as indices into System::types; empty for all. A pair force acts
  /// between two particles when both are of these types.
  std::vector<int> types;
};

}  // namespace perrin
