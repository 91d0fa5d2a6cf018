#include "app/analysis/diffusion.hpp"

#include <algorithm>

#include "app/analysis/single_sphere.hpp"

namespace perrin {
namespace {

/// With this many blocks or up to twice as many, the error is itself known to a tenth.
constexpr std::uint64_t kBlocks = 50;

std::vector<std::size_t> count_by_type(const System& system) {
  std::vector<std::size_t> counts(system.types.size());
  for (const int type : system.type_of) ++counts[type];
  return counts;
}

}  // namespace

DiffusionMeter::DiffusionMeter(const System& system, const SimulationSettings& settings,
                               std::uint64_t steps)
    : dt_(settings.dt),
      steps_(steps),
      steps_in_block_(std::max<std::uint64_t>(1, steps / kBlocks)),
      variance_(count_by_type(system)) {
  const bool feels_images = settings.hydrodynamics.model != HydrodynamicModel::kNone;
  const std::vector<std::size_t> counts = count_by_type(system);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const ParticleType& type = system.types[i];
    const double unbounded = stokes_einstein(settings.fluid, type.radius);
    const double hindrance = feels_images ? periodic_self_mobility(system.box, type.radius) : 1;
    types_.push_back({type.name, counts[i], unbounded, unbounded * hindrance});
  }
}

std::uint64_t DiffusionMeter::next_stop(std::uint64_t step) const {
  return std::min(steps_, (step / steps_in_block_ + 1) * steps_in_block_);
}

void DiffusionMeter::observe(const Simulation& simulation) {
  const std::uint64_t step = simulation.step();
  if (step == next_stop(step - 1)) variance_.end_block(step, simulation.displacement_sums());
}

Diffusion DiffusionMeter::result() const {
  Diffusion diffusion;
  std::vector<int> present;
  for (int type = 0; type < static_cast<int>(types_.size()); ++type) {
    if (types_[type].count == 0) continue;
    present.push_back(type);
    diffusion.by_type.push_back({types_[type].name, coefficient({&type, 1})});
  }
  diffusion.short_time = coefficient(present);
  return diffusion;
}

DiffusionCoefficient DiffusionMeter::coefficient(std::span<const int> types) const {
  double particles = 0;
  double unbounded = 0;
  double in_box = 0;
  for (const int type : types) {
    const auto count = static_cast<double>(types_[type].count);
    particles += count;
    unbounded += count * types_[type].unbounded;
    in_box += count * types_[type].in_box;
  }
  const Estimate variance = variance_.estimate(types);
  DiffusionCoefficient result;
  result.value = variance.value / (6 * dt_);
  if (variance.error) result.error = *variance.error / (6 * dt_);
  result.corrected = result.value + (unbounded - in_box) / particles;
  result.single_sphere = in_box / particles;
  return result;
}

}  // namespace perrin
