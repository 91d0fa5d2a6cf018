#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/dynamics/force_law.hpp"
#include "core/dynamics/simulation.hpp"

// A run's list of forces, added up into the tables that a ForceLaw reads.
namespace perrin {

template <class Law>
bool has_force(std::span<const Force> forces) {
  return std::ranges::any_of(forces,
                             [](const Force& f) { return std::holds_alternative<Law>(f.law); });
}

/// As [type][type], without the potentials.
std::vector<ContactLaw> contact_table(const System& system, const SimulationSettings& settings);

/// Of a force that a ContactLaw cannot hold. A table's knots stay the force's own.
std::optional<PairPotential> potential_of(const Force& force);

/// By particle, all that does not depend on the positions; empty if that is nothing.
std::vector<Vec3d> steady_forces(const System& system, std::span<const Force> forces,
                                 std::vector<Vec3d> steady);

/// By type.
std::vector<Vec3d> trap_stiffness(const System& system, std::span<const Force> forces);

/// Several traps on one particle are one trap about their weighted mean, and a constant energy.
struct Anchors {
  std::vector<Vec3d> places;  ///< by particle; empty without traps
  double energy = 0;
};

Anchors trap_anchors(const System& system, std::span<const Force> forces);

}  // namespace perrin
