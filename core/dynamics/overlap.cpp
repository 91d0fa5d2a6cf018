#include "core/dynamics/overlap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dynamics/advice.hpp"
#include "core/dynamics/force_tables.hpp"
#include "core/dynamics/stepper.hpp"

namespace perrin {
namespace {

std::size_t most_repelled(const Machine& machine, const System& system,
                          SimulationSettings settings) {
  settings.given_forces.clear();
  std::erase_if(settings.forces,
                [](const Force& force) { return !std::holds_alternative<Repulsion>(force.law); });
  const std::vector<Vec3d> forces = initial_forces(machine, system, settings);
  return std::ranges::max_element(forces, {}, [](Vec3d f) { return dot(f, f); }) - forces.begin();
}

}  // namespace

std::optional<std::string> explosive_overlap(const Machine& machine, const System& system,
                                             const SimulationSettings& settings) {
  const auto relaxation = contact_time(system, settings);
  if (!relaxation || settings.dt <= 2 * *relaxation) return std::nullopt;

  const std::size_t first = most_repelled(machine, system, settings);
  const std::vector<ContactLaw> contacts = contact_table(system, settings);
  const ContactLaw* with_first = &contacts[system.type_of[first] * system.types.size()];
  const Box box = system.box.reduced();
  std::size_t second = first;
  double overlap = 0;
  double push = 0;
  for (std::size_t i = 0; i < system.positions.size(); ++i) {
    const Vec3d d = box.nearest_image(system.positions[i] - system.positions[first]);
    const double depth = system.radius_of(first) + system.radius_of(i) - norm(d);
    const double force = with_first[system.type_of[i]].stiffness * depth;
    if (i == first || force <= push) continue;
    second = i;
    overlap = depth;
    push = force;
  }
  if (second == first) return std::nullopt;
  return fmt::format(
      "particles {} and {} (counting from 0) overlap by {:.3g} at the start, and a force of {:.3g} "
      "will throw them apart; lower run.dt to {:.2g} or less, or use hard_spheres, which clears "
      "overlaps at any dt",
      std::min(first, second), std::max(first, second), overlap, push,
      kAccurateShareOfContact * *relaxation);
}

}  // namespace perrin
