#include "core/dynamics/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/dynamics/advice.hpp"
#include "core/dynamics/forces.hpp"
#include "core/dynamics/overlap.hpp"
#include "core/dynamics/replayer.hpp"
#include "core/dynamics/stepper.hpp"

namespace perrin {
namespace {

/// In radii. Steps like these leap over the forces that should have stopped them.
constexpr double kWildStep = 10;

}  // namespace

struct Simulation::State {
  State(const Machine& on_machine, const System& system, const SimulationSettings& settings,
        const Notify& notify)
      : machine(on_machine),
        placement(settings.compute.placement),
        stepper(make_stepper(machine, system, settings, notify)),
        device(stepper->device()),
        storage(device.upload<Vec3d>(system.positions)),
        positions(as_block(storage, static_cast<int>(system.positions.size()))),
        forces(device, system, settings),
        counts(system.types.size()),
        seen_sums(system.types.size()),
        sums(device.upload<DisplacementSums>(seen_sums)),
        largest_radius(std::ranges::max(system.types, {}, &ParticleType::radius).radius),
        window(settings.hydrodynamics.window),
        first_step(settings.first_step),
        replayer(device, settings.hydrodynamics.window) {
    for (const int type : system.type_of) ++counts[type];
    const auto traps = trap_times(system, settings);
    may_explode = forces.between_pairs() || (traps && settings.dt > traps->together);
  }

  void queue_step(Moment now) {
    if (now.step % window == 0) forces.begin_window(positions);
    const PairList* pairs =
        now.routine && forces.between_pairs() ? stepper->lend_pairs(positions) : nullptr;
    const ConstBlock force = forces.at(positions, pairs);
    const auto [first, second, unit] = stepper->displace(now, positions, force, forces.type_of());
    device.move({positions, first, second, unit, forces.type_of(), static_cast<int>(counts.size()),
                 sums.data()});
  }

  void attend_step() {
    queue_step({step++, false});
    replayer.renew(step % window == 0 ? stepper->routine_windows(step) : 0);
  }

  /// Returns false if the next step must be attended.
  bool replay_until(std::uint64_t end) {
    const std::uint64_t steps =
        window * replayer.replay(step, (end - step) / window, [this](std::uint64_t first) {
          for (std::uint64_t i = 0; i < window; ++i) queue_step({first + i, true});
        });
    step += steps;
    if (Engine* engine = stepper->engine()) engine->count_routine(steps);
    return steps > 0;
  }

  /// Looks at the last `steps` steps, which it waits for.
  void check_motion(std::uint64_t steps) {
    const auto before = std::exchange(seen_sums, device.download(sums.data(), sums.size()));
    for (std::size_t type = 0; type < counts.size(); ++type) {
      if (counts[type] == 0) continue;
      const auto moves = static_cast<double>(counts[type] * steps);
      const Vec3d mean = 1 / moves * (seen_sums[type].displacement - before[type].displacement);
      const double variance =
          (seen_sums[type].squared - before[type].squared) / moves - dot(mean, mean);
      const bool wild = may_explode && variance > std::pow(kWildStep * largest_radius, 2);
      if (std::isfinite(variance) && !wild) continue;
      throw std::runtime_error(
          fmt::format("the run has blown up by step {}: {}. Lower run.dt, or weaken the forces",
                      first_step + step,
                      wild ? fmt::format("particles move {:.2g} radii in a step",
                                         std::sqrt(variance) / largest_radius)
                           : "some positions are not finite"));
    }
  }

  Machine machine;
  std::optional<Placement> placement;
  std::unique_ptr<Stepper> stepper;
  Device& device;
  Buffer<Vec3d> storage;
  Block positions;
  Forces forces;
  std::vector<std::uint64_t> counts;  ///< by type
  std::vector<DisplacementSums> seen_sums;
  Buffer<DisplacementSums> sums;
  double largest_radius;
  bool may_explode = false;  ///< otherwise any length of step is the user's choice
  std::uint64_t window;
  std::uint64_t first_step;
  std::uint64_t step = 0;
  Replayer replayer;
};

Simulation::Simulation(const Machine& machine, const System& system,
                       const SimulationSettings& settings, const Notify& notify)
    : state_(std::make_unique<State>(machine, system, settings, notify)) {
  warn_of_long_steps(system, settings, notify);
  if (const auto overlap = explosive_overlap(machine, system, settings)) {
    notify("warning: " + *overlap);
  }
}

Simulation::~Simulation() = default;

void Simulation::advance(std::uint64_t steps) {
  for (const std::uint64_t end = state_->step + steps; state_->step < end;) {
    if (!state_->replay_until(end)) state_->attend_step();
  }
  if (steps > 0) state_->check_motion(steps);
}

void Simulation::set_positions(std::span<const Vec3d> positions) {
  if (positions.size() != state_->positions.size()) {
    throw std::invalid_argument("there must be one position for each particle");
  }
  state_->device.copy(state_->positions.data, positions.data(), positions.size_bytes());
  state_->device.synchronize();
}

bool Simulation::tuning() const {
  const Engine* engine = state_->stepper->engine();
  return engine != nullptr && engine->tuning();
}

void Simulation::freeze_plans() {
  if (Engine* engine = state_->stepper->engine()) engine->freeze_plans();
}

std::uint64_t Simulation::step() const { return state_->step; }

std::vector<Vec3d> Simulation::positions() const {
  return state_->device.download(state_->positions.data, state_->positions.size());
}

double Simulation::potential_energy() { return state_->forces.energy(state_->positions); }

std::vector<DisplacementSums> Simulation::displacement_sums() const { return state_->seen_sums; }

EngineReport Simulation::report() const {
  if (const Engine* engine = state_->stepper->engine()) return engine->report();
  const bool on_host = &state_->device == state_->machine.host.get();
  EngineReport report;
  report.placement = state_->placement.value_or(on_host ? Placement::kCpu : Placement::kGpu);
  report.mobility_error = state_->stepper->mobility_error();
  return with_memory(report, state_->machine);
}

}  // namespace perrin
