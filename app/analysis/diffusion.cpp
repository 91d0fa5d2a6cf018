#include "app/analysis/diffusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <variant>

#include "app/analysis/single_sphere.hpp"

namespace perrin {
namespace {

/// With this many blocks or up to twice as many, the short-time error is itself known to a tenth.
constexpr std::uint64_t kBlocks = 50;

// Long-time diffusion is the slope in the first window that starts no sooner than this many
// a^2 / D0, and by which particles have gone this many of the largest radii, out of their cages.
constexpr double kTimeToForget = 5;
constexpr double kRadiiToForget = 3;
/// Rounding the spacing to whole steps must not put a window just short.
constexpr double kRounding = 0.98;

constexpr int kSpacingsInWindow = MeanSquareDisplacement::kSpacingsInWindow;
/// A window ends at twice its start, and within half the run.
constexpr int kWindowStartsInRun = 4;
/// Comparing positions more often than this would slow a run down.
constexpr double kShortestSpacing = 32;
constexpr double kLongestSpacing = 0x1p58;
/// Without thermal motion there is no time scale but the run's length.
constexpr double kSpacingsInAthermalRun = 256;

/// In a soft trap the MSD may go on growing for longer than the run, but it has a bound.
bool is_trapped(std::size_t type, const SimulationSettings& settings) {
  Vec3d stiffness{};
  for (const Force& force : settings.forces) {
    const auto* trap = std::get_if<Trap>(&force.law);
    if (trap != nullptr && force.acts_on(type)) stiffness += trap->stiffness;
  }
  return std::min({stiffness.x, stiffness.y, stiffness.z}) > 0;
}

}  // namespace

bool is_driven(const SimulationSettings& settings) {
  return !settings.given_forces.empty() ||
         std::ranges::any_of(settings.forces, [](const Force& force) {
           return std::holds_alternative<ConstantForce>(force.law);
         });
}

Vec3d msd_scales(const SimulationSettings& settings) {
  if (settings.flow.shear_rate == 0) return {1, 1, 1};
  return {0, std::sqrt(1.5), std::sqrt(1.5)};
}

DiffusionMeter::DiffusionMeter(const System& system, const SimulationSettings& settings,
                               std::uint64_t steps)
    : dt_(settings.dt),
      steps_(steps),
      driven_(is_driven(settings)),
      scales_(msd_scales(settings)),
      types_(describe_types(system, settings)),
      counts_(count_by_type(system.type_of, types_.size())),
      everyone_(everyone(counts_)),
      variance_(counts_),
      velocity_(types_.size(), steps),
      msd_(system.type_of, types_.size(), steps, msd_spacing(), scales_) {
  msd_.observe(0, system.positions);
}

std::vector<DiffusionMeter::Type> DiffusionMeter::describe_types(
    const System& system, const SimulationSettings& settings) {
  const bool feels_images = settings.hydrodynamics.model != HydrodynamicModel::kNone;
  std::vector<Type> types;
  for (const ParticleType& type : system.types) {
    const double unbounded = stokes_einstein(settings.fluid, type.radius);
    const double hindrance = feels_images ? periodic_self_mobility(system.box, type.radius) : 1;
    const bool trapped = is_trapped(types.size(), settings);
    types.push_back({type.name, type.radius, unbounded, unbounded * hindrance, trapped});
  }
  return types;
}

double DiffusionMeter::steps_to_forget(int type) const {
  const auto& [name, radius, unbounded, in_box, trapped] = types_[type];
  return unbounded > 0 ? kTimeToForget * radius * radius / unbounded / dt_ : 0;
}

std::uint64_t DiffusionMeter::msd_spacing() const {
  double spacing = std::numeric_limits<double>::infinity();
  for (const Share& share : everyone_) {
    spacing = std::min(spacing, steps_to_forget(share.type) / kSpacingsInWindow);
  }
  if (spacing == 0) spacing = static_cast<double>(steps_) / kSpacingsInAthermalRun;
  return std::llround(std::clamp(spacing, kShortestSpacing, kLongestSpacing));
}

std::uint64_t DiffusionMeter::next_block_end(std::uint64_t step) const {
  const std::uint64_t steps_in_block = std::max<std::uint64_t>(1, steps_ / kBlocks);
  return std::min(steps_, (step / steps_in_block + 1) * steps_in_block);
}

std::uint64_t DiffusionMeter::next_stop(std::uint64_t step) const {
  return std::min({next_block_end(step), velocity_.next_stop(step), msd_.next_stop(step)});
}

void DiffusionMeter::observe(const Simulation& simulation) {
  const std::uint64_t step = simulation.step();
  if (step == next_block_end(step - 1)) variance_.end_block(step, simulation.displacement_sums());
  if (step == velocity_.next_stop(step - 1)) {
    const std::vector<DisplacementSums> sums = simulation.displacement_sums();
    std::vector<Vec3d> centres(types_.size());
    for (const auto [type, weight] : everyone_) {
      centres[type] = 1 / static_cast<double>(counts_[type]) * sums[type].displacement;
    }
    velocity_.end_block(step, std::move(centres));
  }
  if (step == msd_.next_stop(step - 1)) msd_.observe(step, simulation.positions());
}

Diffusion DiffusionMeter::result() const {
  const std::vector<Drift> drifts =
      driven_ ? velocity_.drifts(scales_) : std::vector<Drift>(types_.size());
  Diffusion diffusion{transport(everyone_, drifts), {}, driven_};
  for (const auto [type, weight] : everyone_) {
    diffusion.by_type.push_back({transport({{type, 1}}, drifts), types_[type].name});
  }
  return diffusion;
}

Transport DiffusionMeter::transport(const Population& population,
                                    std::span<const Drift> drifts) const {
  Transport transport;
  std::vector<int> types;
  double unbounded = 0;
  for (const auto [type, weight] : population) {
    types.push_back(type);
    unbounded += weight * types_[type].unbounded;
    transport.single_sphere += weight * types_[type].in_box;
  }
  const Estimate short_time = 1 / (6 * dt_) * variance_.estimate(types);
  transport.short_time = {short_time, short_time.value + (unbounded - transport.single_sphere)};

  transport.velocity = velocity_.per_step(population);
  for (Estimate& along_axis : transport.velocity) along_axis = 1 / dt_ * along_axis;
  transport.msd = msd_.curve(dt_, population, drifts);

  add_long_time(transport, population, drifts);
  // Images act through the suspension, whose viscosity is about eta D0 / D.
  if (transport.long_time && unbounded > 0) {
    transport.long_time->corrected *= unbounded / transport.single_sphere;
  }
  return transport;
}

void DiffusionMeter::add_long_time(Transport& transport, const Population& population,
                                   std::span<const Drift> drifts) const {
  double largest_radius = 0;
  for (const Share& share : everyone_) {
    largest_radius = std::max(largest_radius, types_[share.type].radius);
  }
  std::uint64_t start = kSpacingsInWindow * msd_spacing();
  for (const Share& share : population) {
    if (types_[share.type].trapped) {
      transport.why_no_long_time = types_[share.type].name + " is held in a trap";
      return;
    }
    while (static_cast<double>(start) <
           std::min(kRounding * steps_to_forget(share.type), kLongestSpacing)) {
      start *= 2;
    }
  }
  if (steps_ / kWindowStartsInRun < start) {
    transport.why_no_long_time =
        fmt::format("the run is too short; it needs at least {} steps", kWindowStartsInRun * start);
    return;
  }

  for (const auto [type, weight] : population) {
    const auto windows = msd_.windows({{type, 1}}, drifts);
    const auto free = std::ranges::find_if(windows, [&](const auto& window) {
      return window.steps >= start && window.msd >= std::pow(kRadiiToForget * largest_radius, 2);
    });
    if (free == windows.end()) {
      transport.why_no_long_time = fmt::format(
          "the run is too short, or {} is confined: it moves {:.2g} radii in {} steps, and must "
          "move {}",
          types_[type].name, std::sqrt(std::max(0.0, windows.back().msd)) / largest_radius,
          windows.back().steps, kRadiiToForget);
      return;
    }
    start = free->steps;
  }

  const auto windows = msd_.windows(population, drifts);
  const auto window = std::ranges::find(windows, start, &MeanSquareDisplacement::Window::steps);
  const double time = static_cast<double>(start) * dt_;
  const Estimate slope = 1 / (6 * time) * window->growth;
  transport.long_time = {{slope, slope.value}, time, 2 * time};
}

}  // namespace perrin
