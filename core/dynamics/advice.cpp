#include "core/dynamics/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/dynamics/force_tables.hpp"
#include "core/math/constants.hpp"
#include "core/mobility/suspension.hpp"

namespace perrin {

double diffusive_step(const SimulationSettings& settings, double radius) {
  const double diffusion = settings.fluid.kT * stokes_mobility(radius, settings.fluid.viscosity);
  return std::sqrt(2 * diffusion * settings.dt);
}

std::optional<double> contact_time(const System& system, const SimulationSettings& settings) {
  const std::vector<ContactLaw> contacts = contact_table(system, settings);
  const std::size_t types = system.types.size();
  const std::vector<double> radii = system.smallest_radii();
  const auto mobility = [&](std::size_t type) {
    return stokes_mobility(radii[type], settings.fluid.viscosity);
  };
  double rate = 0;
  for (std::size_t pair = 0; pair < contacts.size(); ++pair) {
    rate = std::max(rate,
                    contacts[pair].stiffness * (mobility(pair / types) + mobility(pair % types)));
  }
  return rate > 0 ? std::optional(1 / rate) : std::nullopt;
}

std::optional<std::pair<double, std::string>> stiffest_time(const System& system,
                                                            const SimulationSettings& settings) {
  const std::vector<double> radii = system.smallest_radii();
  std::optional<std::pair<double, std::string>> shortest;
  for (const Force& force : settings.forces) {
    double radius = HUGE_VAL;
    for (std::size_t type = 0; type < radii.size(); ++type) {
      if (force.acts_on(type)) radius = std::min(radius, radii[type]);
    }
    double stiffness = 0;
    if (const auto potential = potential_of(force))
      stiffness = potential->stiffness(radius, radius);
    if (const auto* bonded = std::get_if<BondedForce>(&force.law))
      stiffness = bonded->potential.stiffness_at(2 * radius);
    if (const auto* wall = std::get_if<Wall>(&force.law)) stiffness = wall->stiffness / 2;
    const double time = 1 / (2 * stiffness * stokes_mobility(radius, settings.fluid.viscosity));
    if (stiffness > 0 && (!shortest || time < shortest->first)) shortest = {time, force.name};
  }
  return shortest;
}

std::optional<TrapTimes> trap_times(const System& system, const SimulationSettings& settings) {
  const std::vector<Vec3d> stiffness = trap_stiffness(system, settings.forces);
  double rate = 0;
  double total_stiffness = 0;
  for (std::size_t i = 0; const int type : system.type_of) {
    const double k = std::max({stiffness[type].x, stiffness[type].y, stiffness[type].z});
    rate = std::max(rate, k * stokes_mobility(system.radius_of(i++), settings.fluid.viscosity));
    total_stiffness += k;
  }
  if (rate == 0) return std::nullopt;
  if (settings.hydrodynamics.model == HydrodynamicModel::kNone)
    return TrapTimes{1 / rate, 1 / rate};
  if (system.box.is_open()) {
    // Kirkwood's mobility of the whole cloud, as a ball with the points' spacing.
    const double spacing = kSpacingOfPoints * spacing_unit(system.box, system.positions);
    const double radius = 0.62 * spacing * std::cbrt(system.positions.size());
    const double others = system.positions.size() > 1 ? 1.2 * total_stiffness : 0;
    const double least = std::ranges::max(system.all_radii());
    return TrapTimes{1 / rate, 1 / (rate + others * stokes_mobility(std::max(radius, least),
                                                                    settings.fluid.viscosity))};
  }
  // The box's longest shear wave, with the particles spread evenly.
  const Vec3d widths = system.box.reduced().widths();
  const double wave_number = kTwoPi / std::max({widths.x, widths.y, widths.z});
  const double wave_rate = total_stiffness / (system.box.volume() * settings.fluid.viscosity *
                                              wave_number * wave_number);
  return TrapTimes{1 / rate, 1 / (rate + wave_rate)};
}

std::optional<double> hard_sphere_shrinkage(const System& system,
                                            const SimulationSettings& settings) {
  constexpr double kWallShift = 0.5826;  // -zeta(1/2) / sqrt(2 pi), for a Gaussian walk
  const std::vector<ContactLaw> contacts = contact_table(system, settings);
  const std::size_t types = system.types.size();
  const double hindrance = settings.hydrodynamics.model == HydrodynamicModel::kRpy
                               ? parting_mobility({2, 0, 0}, {1, 0, 0})
                               : 1;
  std::optional<double> most;
  for (std::size_t type = 0; type < types; ++type) {
    const double hardness = contacts[type * types + type].hardness;
    if (hardness == 0) continue;
    const double gap_step = std::sqrt(2 * settings.fluid.kT * hindrance / hardness);
    most = std::max(most.value_or(0), kWallShift * gap_step / (2 * system.types[type].radius));
  }
  return most;
}

void warn_of_long_steps(const System& system, const SimulationSettings& settings,
                        const Notify& notify) {
  const auto warn = [&](const std::string& problem, double longest_dt) {
    notify(fmt::format("warning: {}; lower run.dt to {:.2g} or less", problem, longest_dt));
  };
  if (const auto time = contact_time(system, settings); time && settings.dt > *time) {
    warn(fmt::format("a step is longer than the {:.2g} in which an overlap relaxes, so "
                     "collisions will overshoot",
                     *time),
         kAccurateShareOfContact * *time);
  }
  if (const auto stiffest = stiffest_time(system, settings);
      stiffest && settings.dt > stiffest->first) {
    warn(fmt::format(
             "a step is longer than the {:.2g} in which forces.{} relaxes, so it will overshoot",
             stiffest->first, stiffest->second),
         kAccurateShareOfContact * stiffest->first);
  }
  if (const auto times = trap_times(system, settings); times && settings.dt > times->together) {
    warn(fmt::format("a step is longer than the {:.2g} in which the traps pull their particles "
                     "back, so they will overshoot",
                     times->together),
         times->longest_dt());
  }
  if (const double shrinkage = hard_sphere_shrinkage(system, settings).value_or(0);
      shrinkage > 2.5 * kMostShrinkage) {
    warn(fmt::format("with this step, hard spheres act {:.0f}% too small in diameter",
                     100 * shrinkage),
         settings.dt * std::pow(kMostShrinkage / shrinkage, 2));
  }
}

double relative_motion(std::span<const Vec3d> before, std::span<const Vec3d> after) {
  const auto count = static_cast<double>(before.size());
  Vec3d mean{};
  double squares = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Vec3d moved = after[i] - before[i];
    mean += 1 / count * moved;
    squares += dot(moved, moved) / count;
  }
  return std::sqrt(std::max(0.0, squares - dot(mean, mean)));
}

int longest_sound_window(double radius, const SimulationSettings& settings) {
  const double steps =
      std::pow(kLongestFrozenMotion * radius / diffusive_step(settings, radius), 2) / 3;
  return static_cast<int>(std::clamp<double>(steps, 1, kLongestWindow));
}

}  // namespace perrin
