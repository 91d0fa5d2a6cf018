#include "core/dynamics/force_tables.hpp"

#include <cmath>

#include "core/mobility/suspension.hpp"

namespace perrin {
namespace {

Vec3d anchor_of(const Trap& trap, const Box& reduced, Vec3d start) {
  return trap.center ? start - reduced.nearest_image(start - *trap.center) : start;
}

}  // namespace

std::vector<ContactLaw> contact_table(const System& system, const SimulationSettings& settings) {
  const std::size_t types = system.types.size();
  const auto mobility = [&](std::size_t type) {
    return stokes_mobility(system.types[type].radius, settings.fluid.viscosity);
  };
  std::vector<ContactLaw> table(types * types);
  for (const Force& force : settings.forces) {
    for (std::size_t pair = 0; pair < table.size(); ++pair) {
      if (!force.acts_between(pair / types, pair % types)) continue;
      if (const auto* repulsion = std::get_if<Repulsion>(&force.law)) {
        if (force.exclude == 0) table[pair].stiffness += repulsion->stiffness;
      } else if (std::holds_alternative<HardSpheres>(force.law)) {
        // Not added: a pair that two such forces name is no harder for it.
        table[pair].hard_exclude = table[pair].hardness > 0
                                       ? std::min(table[pair].hard_exclude, force.exclude)
                                       : force.exclude;
        table[pair].hardness =
            1 / ((mobility(pair / types) + mobility(pair % types)) * settings.dt);
      }
    }
  }
  return table;
}

std::optional<PairPotential> potential_of(const Force& force) {
  std::optional<PairPotential> potential;
  if (const auto* pair = std::get_if<PairForce>(&force.law)) {
    potential = pair->potential;
    potential->knots = pair->knots.data();
    potential->knot_count = static_cast<int>(pair->knots.size());
  } else if (const auto* soft = std::get_if<Repulsion>(&force.law);
             soft != nullptr && force.exclude > 0) {
    potential = {.shape = PairShape::kRepulsion, .epsilon = soft->stiffness};
  }
  if (potential) potential->exclude = force.exclude;
  return potential;
}

std::vector<Vec3d> steady_forces(const System& system, std::span<const Force> forces,
                                 std::vector<Vec3d> steady) {
  for (const Force& force : forces) {
    const auto* constant = std::get_if<ConstantForce>(&force.law);
    if (constant == nullptr) continue;
    steady.resize(system.positions.size());
    for (std::size_t i = 0; i < steady.size(); ++i) {
      if (force.acts_on(system.type_of[i])) steady[i] += constant->force;
    }
  }
  return steady;
}

std::vector<Vec3d> trap_stiffness(const System& system, std::span<const Force> forces) {
  std::vector<Vec3d> table(system.types.size());
  for (const Force& force : forces) {
    const auto* trap = std::get_if<Trap>(&force.law);
    for (std::size_t type = 0; trap != nullptr && type < table.size(); ++type) {
      if (force.acts_on(type)) table[type] += trap->stiffness;
    }
  }
  return table;
}

Anchors trap_anchors(const System& system, std::span<const Force> forces) {
  if (!has_force<Trap>(forces)) return {};
  const Box box = system.box.reduced();
  Anchors anchors{std::vector<Vec3d>(system.positions.size())};
  for (std::size_t i = 0; i < anchors.places.size(); ++i) {
    Vec3d so_far{};  // the stiffness of the traps that are merged already
    for (const Force& force : forces) {
      const auto* trap = std::get_if<Trap>(&force.law);
      if (trap == nullptr || !force.acts_on(system.type_of[i])) continue;
      const Vec3d start = trap->start.empty() ? system.positions[i] : trap->start[i];
      const Vec3d apart = anchor_of(*trap, box, start) - anchors.places[i];
      for (int axis = 0; axis < 3; ++axis) {
        if (trap->stiffness[axis] == 0) continue;
        const double share = trap->stiffness[axis] / (so_far[axis] + trap->stiffness[axis]);
        anchors.places[i][axis] += share * apart[axis];
        anchors.energy += so_far[axis] * share / 2 * apart[axis] * apart[axis];
      }
      so_far += trap->stiffness;
    }
  }
  return anchors;
}

}  // namespace perrin
