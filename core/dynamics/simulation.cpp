#include "core/dynamics/simulation.hpp"

#include <algorithm>
#include <bit>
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

/// A reproducible run cannot check its plans as often as the clock allows, so it makes new ones at
/// set steps. Structure changes fastest at first.
bool is_time_to_plan(std::uint64_t step, std::uint64_t window) {
  constexpr std::uint64_t kFirstMilestone = 1024;
  constexpr std::uint64_t kLongestGap = 16384;
  const std::uint64_t milestone = (step + window - 1) / kFirstMilestone * kFirstMilestone;
  if (step % window != 0 || milestone < step || step == 0) return false;
  return milestone % kLongestGap == 0 ||
         (milestone < kLongestGap && std::has_single_bit(milestone));
}

}  // namespace

struct Simulation::Parts {
  Parts(const Machine& on_machine, const System& system, const SimulationSettings& settings,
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
        reproducible(settings.compute.reproducible),
        replayer(device, settings.hydrodynamics.window, settings.ms_between_attended_windows) {}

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
    const bool afresh =
        std::exchange(plans_are_stale, false) || (reproducible && is_time_to_plan(step, window));
    if (afresh && electrostatics) electrostatics->plan_afresh(positions);
    queue_step({step++, false, afresh});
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

  void place(std::span<const Vec3d> places, std::uint64_t at_step) {
    if (places.size() != positions.size()) {
      throw std::invalid_argument("there must be one position for each particle");
    }
    device.copy(positions.data, places.data(), places.size_bytes());
    device.synchronize();
    if (std::exchange(step, at_step) != at_step && shear.tilts_box()) follow_shear();
  }

  /// In the middle of a window, that window's first step is taken again for its mobility and noise.
  void resume(const SimulationState& state) {
    const bool in_window = !state.frozen.empty();
    place(in_window ? state.frozen : state.positions,
          state.step - (in_window ? state.step % window : 0));
    plans_are_stale = step > 0 && !state.mobility && !state.electrostatics;
    if (Engine* engine = stepper->engine(); engine != nullptr && state.mobility)
      engine->adopt(*state.mobility, positions);
    if (electrostatics && state.electrostatics)
      electrostatics->engine().adopt(*state.electrostatics, positions);
    if (in_window) attend_step();
    seen_sums = state.sums;
    device.copy(sums.data(), seen_sums.data(), sums.size() * sizeof(DisplacementSums));
    place(state.positions, state.step);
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
  bool reproducible;
  bool plans_are_stale = false;
  std::uint64_t step = 0;
  Replayer replayer;
};

Simulation::Simulation(const Machine& machine, const System& system,
                       const SimulationSettings& settings, const Notify& notify)
    : parts_(std::make_unique<Parts>(machine, system, settings, notify)) {
  warn_of_long_steps(system, settings, notify);
  if (const auto overlap = explosive_overlap(machine, system, settings)) {
    notify("warning: " + *overlap);
  }
}

Simulation::Simulation(const Machine& machine, const System& system,
                       const SimulationSettings& settings, const Notify& notify,
                       const SimulationState& state)
    : parts_(std::make_unique<Parts>(machine, system, settings, notify)) {
  parts_->resume(state);
}

Simulation::~Simulation() = default;

void Simulation::advance(std::uint64_t steps) {
  Parts& parts = *parts_;
  try {
    for (const std::uint64_t end = parts.step + steps; parts.step < end;) {
      if (!parts.replay_until(end)) parts.attend_step();
    }
  } catch (const std::exception&) {
    parts.guard.check();  // what follows a blow-up says less than the blow-up
    throw;
  }
  parts.seen_sums = parts.device.download(parts.sums.data(), parts.sums.size());
  parts.guard.check();
}

void Simulation::set_positions(std::span<const Vec3d> positions) {
  parts_->place(positions, parts_->step);
  parts_->stepper->ignore_jump();
}

void Simulation::replace_given_forces(const HeldArray& forces) {
  parts_->forces.replace_given(forces);
}

bool Simulation::tuning() const {
  bool any = false;
  parts_->for_each_engine([&](const Engine& engine) { any = any || engine.tuning(); });
  return any;
}

void Simulation::freeze_plans() {
  parts_->for_each_engine([](Engine& engine) { engine.freeze_plans(); });
}

SimulationState Simulation::state() const {
  const Parts& parts = *parts_;
  SimulationState state{parts.step, positions(), {}, parts.seen_sums, {}, {}};
  if (parts.step % parts.window != 0) state.frozen = parts.forces.frozen();
  if (const Engine* engine = parts.stepper->engine()) state.mobility = engine->plans();
  if (parts.electrostatics) state.electrostatics = parts.electrostatics->engine().plans();
  return state;
}

std::uint64_t Simulation::step() const { return parts_->step; }

std::vector<Vec3d> Simulation::positions() const {
  return parts_->device.download(parts_->positions.data, parts_->positions.size());
}

void Simulation::copy_positions(const HeldArray& to) const {
  hand_out(parts_->device, parts_->positions, 1, to);
}

Box Simulation::box() const { return parts_->shear.box_at(parts_->step); }

Tally Simulation::tally() {
  Parts& parts = *parts_;
  Symmetric of_charges{};
  if (parts.electrostatics) {
    parts.replayer.renew(0);  // its plan may change here
    of_charges = parts.electrostatics->update_with_virial(parts.positions);
  }
  if (parts.step % parts.window == 0) parts.forces.begin_window(parts.positions);
  Tally total = parts.forces.tally(parts.positions);
  total.virial += of_charges;
  return total;
}

std::vector<DisplacementSums> Simulation::displacement_sums() const { return parts_->seen_sums; }

EngineReport Simulation::report() const {
  EngineReport report;
  if (const Engine* engine = parts_->stepper->engine()) {
    report = engine->report();
  } else {
    report.placement = parts_->placement;
    report.mobility_error = parts_->stepper->mobility_error();
  }
  if (parts_->electrostatics) report.add_electrostatics(parts_->electrostatics->engine().report());
  return with_memory(report, parts_->machine);
}

}  // namespace perrin
