#include "core/dynamics/advice.hpp"

#include <algorithm>
#include <cmath>

#include "core/dynamics/forces.hpp"
#include "core/mobility/suspension.hpp"

namespace perrin {

std::optional<double> contact_time(const System& system, const SimulationSettings& settings) {
  const std::vector<double> stiffness = stiffness_table(system, settings.forces);
  const std::size_t types = system.types.size();
  const auto mobility = [&](std::size_t type) {
    return stokes_mobility(system.types[type].radius, settings.fluid.viscosity);
  };
  double rate = 0;
  for (std::size_t pair = 0; pair < stiffness.size(); ++pair) {
    rate = std::max(rate, stiffness[pair] * (mobility(pair / types) + mobility(pair % types)));
  }
  return rate > 0 ? std::optional(1 / rate) : std::nullopt;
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
  const double diffusion = settings.fluid.kT * stokes_mobility(radius, settings.fluid.viscosity);
  const double steps = std::pow(kLongestFrozenMotion * radius, 2) / (6 * diffusion * settings.dt);
  return static_cast<int>(std::clamp<double>(steps, 1, kLongestWindow));
}

}  // namespace perrin
