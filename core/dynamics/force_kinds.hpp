#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/dynamics/local_law.hpp"
#include "core/dynamics/pair_potential.hpp"

// The forces of a run, as the user describes them.
namespace perrin {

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

struct PairForce {
  PairPotential potential;
  // Of a table.
  std::filesystem::path file = {};
  double length_unit = 1, energy_unit = 1;  ///< of that file
  std::vector<Knot> knots = {};
};

struct BondedForce {
  BondedPotential potential;
  std::vector<std::string> links = {};  ///< the names of those that it acts on; empty for all
};

struct Force {
  std::string name;
  std::variant<Repulsion, ConstantForce, Trap, HardSpheres, CoulombForce, PairForce, BondedForce,
               Wall>
      law;
  /// The types it acts on, as indices into System::types; empty for all. A pair force acts
  /// between two particles when both are of these types.
  std::vector<int> types;
  // Of a pair force.
  bool only_unlike = false;  ///< it acts between its two types, and within neither
  int exclude = 0;           ///< it skips pairs that are up to this many bonds apart

  [[nodiscard]] bool acts_on(std::size_t type) const {
    return types.empty() || std::ranges::count(types, type) > 0;
  }
  [[nodiscard]] bool acts_between(std::size_t first, std::size_t second) const {
    return acts_on(first) && acts_on(second) && !(only_unlike && first == second);
  }
};

}  // namespace perrin
