#include "core/dynamics/move_guard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/dynamics/force_tables.hpp"
#include "core/errors.hpp"
#include "core/mobility/suspension.hpp"

namespace perrin {
namespace {

std::vector<MoveLimit> move_limits(const System& system, const SimulationSettings& settings) {
  // Hard spheres leave an overlap of any depth in one step, and a constant force is exact in any.
  const bool is_steady =
      !settings.given_forces_change && std::ranges::all_of(settings.forces, [](const Force& force) {
        return std::holds_alternative<ConstantForce>(force.law);
      });
  const double radii = is_steady ? HUGE_VAL : has_force<HardSpheres>(settings.forces) ? 10 : 1;
  std::vector<MoveLimit> limits;
  for (const ParticleType& type : system.types) {
    limits.push_back({settings.max_move.value_or(radii * type.radius),
                      settings.dt * stokes_mobility(type.radius, settings.fluid.viscosity)});
  }
  return limits;
}

}  // namespace

MoveGuard::MoveGuard(Device& device, const System& system, const SimulationSettings& settings)
    : device_(device),
      dt_(settings.dt),
      first_step_(settings.first_step),
      has_bonds_(has_force<BondedForce>(settings.forces)),
      type_of_(system.type_of),
      limits_(move_limits(system, settings)),
      on_device_(device.upload<MoveLimit>(limits_)),
      record_(device.upload<Runaway>(std::vector<Runaway>(1))) {}

void MoveGuard::check() const {
  const auto [step, worst, first] = device_.download(record_.data(), 1)[0];
  if (step == Runaway::kNever) return;
  const auto particle = static_cast<std::uint32_t>(worst);
  const double push = std::bit_cast<float>(static_cast<std::uint32_t>(worst >> 32U));
  const double limit = limits_[type_of_[particle]].length;
  std::string cause = "some positions are not finite";
  double shorter = 0.25;
  if (std::isinf(push)) {
    cause = fmt::format(
        "the force is not finite on particle{} {} (counting from 0){}",
        first == particle ? "" : fmt::format("s {} and", first), particle,
        has_bonds_ ? ", as when a FENE bond breaks or any bond nears half the box" : "");
  } else if (push > limit) {
    cause = fmt::format(
        "a force moves particle {} (counting from 0) by {:.3g}, and run.max_move is {:.3g}",
        particle, push, limit);
    shorter = std::min(shorter, limit / push / 2);
  }
  throw BlowUp(fmt::format("the run has blown up in step {}: {}. Lower run.dt to {:.2g} or less",
                           first_step_ + step + 1, cause, shorter * dt_));
}

}  // namespace perrin
