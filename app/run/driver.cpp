#include "app/run/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "app/analysis/diffusion.hpp"
#include "app/run/pacer.hpp"
#include "core/device/energy_meter.hpp"
#include "core/device/held_array.hpp"
#include "core/dynamics/shear.hpp"

namespace perrin {
namespace {

bool is_due(std::uint64_t step, std::uint64_t every) { return every > 0 && step % every == 0; }

std::string hardware_of(const Machine& machine) {
  return machine.host->name() + (machine.accelerator ? "; " + machine.accelerator->name() : "");
}

}  // namespace

/// A stage at work.
struct Driver::Stage {
  const Config& config;
  SimulationSettings settings;
  std::uint64_t first_step;  ///< that this process takes
  DiffusionMeter diffusion;
  TimeAverages averages;
  std::unique_ptr<Simulation> simulation = nullptr;
  std::optional<EnergyMeter> energy = std::nullopt;
  Pacer pacer = {};
};

void report_share(RunControl& control, const Config& config, std::function<void(double)> tell) {
  const Config& last = stages_of(config).back();
  const auto steps = static_cast<double>(last.first_step + last.run.steps);
  const auto first_step = std::make_shared<std::uint64_t>();
  control.on_stage = [first_step](const Config& stage, std::uint64_t /*step*/) {
    *first_step = stage.first_step;
  };
  control.on_progress = [first_step, steps, tell = std::move(tell)](std::uint64_t step,
                                                                    double /*seconds*/) {
    tell(static_cast<double>(*first_step + step) / steps);
  };
}

void try_stages(std::span<const Config> stages, const Machine& machine, const System& start,
                const Notify& notify) {
  for (const Config& stage : stages) {
    try {
      const Simulation trial(machine, start, simulation_settings(stage), notify);
    } catch (const SettingError& error) {
      throw stage.origins.locate(error);
    }
  }
}

Driver::Driver(const Config& config, const Machine& machine, const RunControl& control,
               System start)
    : config_(config),
      machine_(machine),
      control_(control),
      progress_{std::move(start)},
      observables_(progress_.start) {
  take_over_settings();
}

Driver::Driver(const Config& config, const Machine& machine, const RunControl& control,
               SavedRun saved)
    : config_(config),
      machine_(machine),
      control_(control),
      progress_(std::move(saved.checkpoint)),
      lock_(std::move(saved.lock)),
      observables_(progress_.start) {
  take_over_settings();
}

Driver::~Driver() = default;

void Driver::take_over_settings() {
  for (const std::string& note : config_.notes) control_.notify(note);
  if (!control_.directory) return;
  const std::vector<StageSettings> earlier =
      std::exchange(progress_.settings, settings_by_stage(config_));
  const bool same_hardware =
      std::exchange(progress_.hardware, hardware_of(machine_)) == progress_.hardware;
  // Plans are good for any machine, but any other run does better to tune its own.
  if (lock_ && !(config_.compute.reproducible && same_hardware &&
                 computes_alike(earlier[progress_.stage], progress_.settings[progress_.stage]))) {
    progress_.state.mobility.reset();
    progress_.state.electrostatics.reset();
  }
  // A setting that cannot be met is better refused now than after hours of earlier stages.
  try_stages(stages_of(config_).subspan(progress_.stage + 1), machine_, progress_.start,
             [](const std::string&) {});
}

RunResult Driver::run() && {
  for (bool stopped = false; !stopped && !complete();) {
    const Stage& now = stage_of_next_step();
    stopped = !advance(now.config.run.steps - now.simulation->step());
  }
  close();
  return {std::move(summaries_), complete(), stage_config().first_step + progress_.state.step,
          system_now()};
}

bool Driver::advance(std::uint64_t steps) {
  if (failed_) throw std::runtime_error("the run has failed, and cannot go on from that state");
  while (steps > 0) {
    Stage& now = stage_of_next_step();
    const std::uint64_t step = now.simulation->step();
    const std::uint64_t end =
        complete() ? step + steps : std::min(step + steps, now.config.run.steps);
    try {
      take_steps(now, end);
      if (!complete() && now.simulation->step() == now.config.run.steps) conclude(now);
    } catch (const SettingError& error) {
      failed_ = true;
      throw now.config.origins.locate(error);
    } catch (...) {
      failed_ = true;
      throw;
    }
    if (now.simulation->step() < end) return false;
    steps -= end - step;
  }
  return true;
}

void Driver::close() {
  if (std::exchange(closed_, true)) return;
  if (!failed_) {
    if (stage_ && !complete()) save(*stage_);
    if (control_.directory) keeper().finish(progress_);
  }
  keeper_.reset();
}

/// Nothing is written until this is first called.
Keeper& Driver::keeper() {
  if (!keeper_) {
    keeper_.emplace(control_.directory.value(), std::move(lock_), config_, observables_.names(),
                    progress_, control_.notify);
  }
  return *keeper_;
}

System Driver::system_now() const {
  System system = progress_.start;
  system.positions = progress_.state.positions;
  system.box = Shear(system.box, simulation_settings(stage_config())).box_at(progress_.state.step);
  return system;
}

Simulation& Driver::simulation() { return *stage().simulation; }

Driver::Stage& Driver::stage_of_next_step() {
  if (progress_.stage_is_complete() && !complete()) {
    if (stage_) progress_.state.positions = stage_->simulation->positions();
    stage_.reset();
    progress_.start = system_now();
    ++progress_.stage;
    progress_.state = {};
    progress_.seconds = 0;
  }
  return stage();
}

Driver::Stage& Driver::stage() {
  if (stage_) return *stage_;
  const Config& config = stage_config();
  const std::uint64_t step = progress_.state.step;
  SimulationSettings settings = simulation_settings(config);
  anchor_traps(settings.forces);
  auto made = std::make_unique<Stage>(Stage{config,
                                            settings,
                                            step,
                                            {progress_.start, settings, config.run.steps},
                                            {observables_.names(), config.run.steps}});
  start_simulation(*made);
  if (step > 0) {
    made->diffusion.restore(progress_.meters.at("diffusion"));
    made->averages.restore(progress_.meters.at("averages"));
  }

  control_.on_accepted();
  if (control_.directory && !keeper_ && !closed_) {
    if (step == 0) progress_.state = made->simulation->state();
    keeper();
  }
  control_.on_stage(config, step);
  made->energy.emplace(machine_, made->simulation->report().placement);
  stage_ = std::move(made);
  return *stage_;
}

/// A trap that goes on from the stage before holds its particles where it did. A new one takes
/// them where they are now.
void Driver::anchor_traps(std::vector<Force>& forces) {
  const std::map<std::string, Trap> before = std::exchange(progress_.traps, {});
  for (Force& force : forces) {
    auto* trap = std::get_if<Trap>(&force.law);
    if (trap == nullptr) continue;
    const auto earlier = before.find(force.name);
    const bool goes_on = earlier != before.end() && earlier->second.center == trap->center;
    trap->start = goes_on ? earlier->second.start : progress_.start.positions;
    progress_.traps[force.name] = *trap;
  }
}

/// The stage keeps the simulation that it had, if this throws.
void Driver::start_simulation(Stage& stage) try {
  const System& start = progress_.start;
  stage.simulation =
      progress_.state.step == 0
          ? std::make_unique<Simulation>(machine_, start, stage.settings, control_.notify)
          : std::make_unique<Simulation>(machine_, start, stage.settings, control_.notify,
                                         progress_.state);
} catch (const SettingError& error) {
  throw stage.config.origins.locate(error);
}

void Driver::give_forces(const HeldArray& forces) {
  Stage& now = stage_of_next_step();
  if (!now.settings.given_forces.empty()) return now.simulation->replace_given_forces(forces);
  // The plans were made for other work.
  now.settings.given_forces = take_in(forces);
  now.settings.given_forces_change = true;
  progress_.state = now.simulation->state();
  progress_.state.mobility.reset();
  progress_.state.electrostatics.reset();
  try {
    start_simulation(now);
  } catch (...) {
    now.settings.given_forces.clear();
    now.settings.given_forces_change = false;
    throw;
  }
  now.diffusion.expect_drift();
}

void Driver::set_positions(std::vector<Vec3d> positions) {
  Simulation& now = simulation();
  const Config& config = stage_config();
  progress_.start.box.require_within_reach(positions);
  if (config.first_step + now.step() == 0) {
    // The plans, the traps and the analysis all begin from them.
    stage_.reset();
    progress_.traps.clear();
    progress_.start.positions = std::move(positions);
    save(stage());
  } else if (now.step() % config.hydrodynamics.window == 0 ||
             (progress_.stage_is_complete() && !complete())) {
    now.set_positions(positions);
  } else {
    throw InputError(
        fmt::format("positions can be set only between windows, and hydrodynamics.window is {}",
                    config.hydrodynamics.window));
  }
}

void Driver::save(const Stage& stage) {
  progress_.state = stage.simulation->state();
  if (!keeper_) return;
  progress_.meters = {{"diffusion", stage.diffusion.save()}, {"averages", stage.averages.save()}};
  keeper_->save(progress_);
  since_checkpoint_.lap();
}

void Driver::take_steps(Stage& stage, std::uint64_t end) {
  const OutputConfig& output = stage.config.output;
  Simulation& simulation = *stage.simulation;
  if (simulation.step() == 0) show(stage);
  Stopwatch watch;
  while (simulation.step() < end && !control_.should_stop()) {
    const std::uint64_t step = simulation.step();
    std::uint64_t until = std::min(end, step + stage.pacer.chunk());
    if (!complete())
      until = std::min({until, next_showing(stage.config, step), stage.diffusion.next_stop(step)});
    simulation.advance(until - step);
    const double advancing = watch.lap() / 1e3;
    stage.pacer.record(until - step, advancing);
    if (complete()) continue;

    show(stage);
    stage.diffusion.observe(simulation);
    progress_.seconds += advancing + watch.lap() / 1e3;
    if (keeper_ && until < stage.config.run.steps &&
        (is_due(until, output.checkpoint_every) ||
         since_checkpoint_.elapsed() / 1e3 >= output.checkpoint_seconds)) {
      save(stage);
      progress_.seconds += watch.lap() / 1e3;
    }
    control_.on_progress(until, progress_.seconds);
  }
}

/// The first step after `step` that the files or the caller want to see, or the stage's last.
std::uint64_t Driver::next_showing(const Config& config, std::uint64_t step) const {
  OutputConfig output = keeper_ ? config.output : OutputConfig{};
  if (control_.averages) output.observables_every = config.output.observables_every;
  std::uint64_t next = config.run.steps;
  for (const std::uint64_t every : {control_.observe_every, output.trajectory_every,
                                    output.observables_every, output.checkpoint_every}) {
    if (every > 0) next = std::min(next, (step / every + 1) * every);
  }
  return next;
}

void Driver::show(Stage& stage) {
  const Config& config = stage.config;
  Simulation& simulation = *stage.simulation;
  const std::uint64_t step = simulation.step();
  if (keeper_) {
    Recorder& recorder = keeper_->recorder();
    recorder.check();
    if (is_due(step, config.output.trajectory_every)) recorder.add_frame(config, simulation);
  }
  if ((keeper_ || control_.averages) && is_due(step, config.output.observables_every)) {
    const std::vector<double> values = observables_.measure(simulation, config.fluid.kT);
    if (keeper_) keeper_->recorder().add_row(config, step, values);
    stage.averages.add(step, values);
  }
  if (!is_due(step, control_.observe_every)) return;
  const std::vector<Vec3d> positions = simulation.positions();
  control_.observe({progress_.stage, step, static_cast<double>(step) * config.run.dt, positions,
                    simulation.tally()});
}

void Driver::conclude(const Stage& stage) {
  const Config& config = stage.config;
  Summary summary;
  summary.stage_name = config.stage_name;
  summary.particles = progress_.start.positions.size();
  summary.steps = config.run.steps;
  summary.seed = config.run.seed;
  summary.has_units = config.fluid.temperature.has_value();
  summary.sheared = config.flow.shear_rate != 0;
  summary.ms_per_step = 1e3 * progress_.seconds / static_cast<double>(config.run.steps);
  summary.gpu_joules_per_step = stage.energy->joules_per(config.run.steps - stage.first_step);
  summary.engine = stage.simulation->report();
  summary.diffusion = stage.diffusion.result();
  summary.averages = stage.averages.result();
  progress_.summaries.push_back({config.stage_name, to_json(summary)});
  summaries_.push_back(std::move(summary));
  save(stage);
}

RunResult run_simulation(const Config& config, const Machine& machine, System start,
                         const RunControl& control) {
  return Driver(config, machine, control, std::move(start)).run();
}

}  // namespace perrin
