#include "core/dynamics/simulation.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/dynamics/advice.hpp"
#include "core/dynamics/electrostatics.hpp"
#include "core/dynamics/forces.hpp"
#include "core/dynamics/move_guard.hpp"
#include "core/dynamics/overlap.hpp"
#include "core/dynamics/replayer.hpp"
#include "core/dynamics/shear.hpp"
#include "core/dynamics/stepper.hpp"

namespace perrin {
namespace {

Placement placement_of(const Stepper& stepper, const Machine& machine,
                       const SimulationSettings& settings) {
  if (const Engine* engine = stepper.engine()) return engine->report().placement;
  const bool on_host = &stepper.device() == machine.host.get();
  return settings.compute.placement.value_or(on_host ? Placement::kCpu : Placement::kGpu);
}

}  // namespace

struct Simulation::State {
  State(const Machine& on_machine, const System& system, const SimulationSettings& settings,
        const Notify& notify)
      : machine(on_machine),
        shear(system.box, settings),
        stepper(make_stepper(machine, system, settings, notify)),
        device(stepper->device()),
        placement(placement_of(*stepper, machine, settings)),
        storage(device.upload<Vec3d>(system.positions)),
        positions(as_block(storage, static_cast<int>(system.positions.size()))),
        electrostatics(Electrostatics::make(machine, placement, system, settings, notify)),
        forces(device, system, settings, electrostatics ? electrostatics->law() : ChargeLaw{}),
        guard(device, system, settings),
        seen_sums(system.types.size()),
        sums(device.upload<DisplacementSums>(seen_sums)),
        window(settings.hydrodynamics.window),
        replayer(device, settings.hydrodynamics.window) {}

  void queue_step(Moment now) {
    if (now.step % window == 0) forces.begin_window(positions);
    const PairList* pairs =
        now.routine && forces.can_borrow_pairs() ? stepper->lend_pairs(positions) : nullptr;
    if (electrostatics) electrostatics->update(positions, now.routine);
    const ConstBlock force = forces.at(positions, pairs);
    const auto [first, second, unit] = stepper->displace(now, positions, force, forces.type_of());
    device.move({positions, first, second, unit, forces.type_of(),
                 static_cast<int>(seen_sums.size()), sums.data(), force, guard.limits(),
                 guard.record(), now.step, shear.strain_in(1)});
  }

  void attend_step() {
    queue_step({step++, false});
    if (shear.tilts_box()) return follow_shear();  // a recording would keep one box
    std::uint64_t windows = step % window == 0 ? stepper->routine_windows(step) : 0;
    if (electrostatics)
      windows = std::min(windows, electrostatics->engine().routine_windows() / window);
    replayer.renew(windows);
  }

  void follow_shear() {
    const Box box = shear.box_at(step);
    stepper->reshape(box);
    forces.reshape(box, shear.strain_in(step % window));
    if (electrostatics) electrostatics->engine().reshape(box);
  }

  template <class Visit>
  void for_each_engine(Visit visit) const {
    if (Engine* engine = stepper->engine()) visit(*engine);
    if (electrostatics) visit(electrostatics->engine());
  }

  /// Returns false if the next step must be attended.
  bool replay_until(std::uint64_t end) {
    const std::uint64_t steps =
        window * replayer.replay(step, (end - step) / window, [this](std::uint64_t first) {
          for (std::uint64_t i = 0; i < window; ++i) queue_step({first + i, true});
        });
    step += steps;
    for_each_engine([&](Engine& engine) { engine.count_routine(steps); });
    return steps > 0;
  }

  Machine machine;
  Shear shear;
  std::unique_ptr<Stepper> stepper;
  Device& device;
  Placement placement;
  Buffer<Vec3d> storage;
  Block positions;
  std::unique_ptr<Electrostatics> electrostatics;
  Forces forces;
  MoveGuard guard;
  std::vector<DisplacementSums> seen_sums;
  Buffer<DisplacementSums> sums;
  std::uint64_t window;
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
  State& state = *state_;
  try {
    for (const std::uint64_t end = state.step + steps; state.step < end;) {
      if (!state.replay_until(end)) state.attend_step();
    }
  } catch (const std::exception&) {
    state.guard.check();  // what follows a blow-up says less than the blow-up
    throw;
  }
  state.seen_sums = state.device.download(state.sums.data(), state.sums.size());
  state.guard.check();
}

void Simulation::set_positions(std::span<const Vec3d> positions) {
  if (positions.size() != state_->positions.size()) {
    throw std::invalid_argument("there must be one position for each particle");
  }
  state_->device.copy(state_->positions.data, positions.data(), positions.size_bytes());
  state_->device.synchronize();
}

bool Simulation::tuning() const {
  bool any = false;
  state_->for_each_engine([&](const Engine& engine) { any = any || engine.tuning(); });
  return any;
}

void Simulation::freeze_plans() {
  state_->for_each_engine([](Engine& engine) { engine.freeze_plans(); });
}

std::uint64_t Simulation::step() const { return state_->step; }

std::vector<Vec3d> Simulation::positions() const {
  return state_->device.download(state_->positions.data, state_->positions.size());
}

Box Simulation::box() const { return state_->shear.box_at(state_->step); }

Tally Simulation::tally() {
  State& state = *state_;
  Symmetric of_charges{};
  if (state.electrostatics) {
    state.replayer.renew(0);  // its plan may change here
    of_charges = state.electrostatics->update_with_virial(state.positions);
  }
  if (state.step % state.window == 0) state.forces.begin_window(state.positions);
  Tally total = state.forces.tally(state.positions);
  total.virial += of_charges;
  return total;
}

std::vector<DisplacementSums> Simulation::displacement_sums() const { return state_->seen_sums; }

EngineReport Simulation::report() const {
  EngineReport report;
  if (const Engine* engine = state_->stepper->engine()) {
    report = engine->report();
  } else {
    report.placement = state_->placement;
    report.mobility_error = state_->stepper->mobility_error();
  }
  if (state_->electrostatics) report.add_electrostatics(state_->electrostatics->engine().report());
  return with_memory(report, state_->machine);
}

}  // namespace perrin
