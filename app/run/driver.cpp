#include "app/run/driver.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "app/analysis/diffusion.hpp"
#include "app/analysis/observables.hpp"
#include "app/run/keeper.hpp"
#include "app/run/pacer.hpp"
#include "core/device/device.hpp"
#include "core/device/energy_meter.hpp"
#include "core/device/stage_clock.hpp"
#include "core/dynamics/shear.hpp"

namespace perrin {
namespace {

bool is_due(std::uint64_t step, std::uint64_t every) { return every > 0 && step % every == 0; }

std::string hardware_of(const Machine& machine) {
  return machine.host->name() + (machine.accelerator ? "; " + machine.accelerator->name() : "");
}

/// A stage at work.
struct Stage {
  const Config& config;
  Simulation simulation;
  DiffusionMeter diffusion;
  TimeAverages averages;
};

class Driver {
 public:
  /// With a lock, `progress` is that of an earlier process.
  Driver(const Config& config, const Machine& machine, const RunControl& control,
         Checkpoint progress, std::optional<DirectoryLock> lock)
      : config_(config),
        machine_(machine),
        control_(control),
        progress_(std::move(progress)),
        lock_(std::move(lock)),
        observables_(progress_.start) {}

  RunResult run() && {
    for (const std::string& note : config_.notes) control_.notify(note);
    if (control_.directory) take_over_settings();
    const std::span<const Config> stages = stages_of(config_);
    for (bool stopped = false; !stopped && progress_.summaries.size() < stages.size();) {
      if (progress_.stage_is_complete()) begin_next_stage();
      stopped = !run_stage(stages[progress_.stage]);
    }
    if (control_.directory) keeper().finish(progress_);

    const Config& last = stages[progress_.stage];
    return {std::move(summaries_), progress_.summaries.size() == stages.size(),
            last.first_step + progress_.state.step, system_now()};
  }

 private:
  void take_over_settings() {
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
    for (const Config& stage : stages_of(config_).subspan(progress_.stage + 1)) {
      try {
        const Simulation trial(machine_, progress_.start, simulation_settings(stage),
                               [](const std::string&) {});
      } catch (const SettingError& error) {
        throw stage.origins.locate(error);
      }
    }
  }

  /// Nothing is written until this is first called.
  Keeper& keeper() {
    if (!keeper_) {
      keeper_.emplace(control_.directory.value(), std::move(lock_), config_, observables_.names(),
                      progress_, control_.notify);
    }
    return *keeper_;
  }

  [[nodiscard]] System system_now() const {
    System system = progress_.start;
    system.positions = progress_.state.positions;
    system.box = Shear(system.box, simulation_settings(stages_of(config_)[progress_.stage]))
                     .box_at(progress_.state.step);
    return system;
  }

  void begin_next_stage() {
    progress_.start = system_now();
    ++progress_.stage;
    progress_.state = {};
    progress_.seconds = 0;
  }

  /// A trap that goes on from the stage before holds its particles where it did. A new one takes
  /// them where they are now.
  void anchor_traps(std::vector<Force>& forces) {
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

  /// Returns false if the run was stopped.
  bool run_stage(const Config& config) try {
    const System& start = progress_.start;
    const std::uint64_t first_step = progress_.state.step;
    SimulationSettings settings = simulation_settings(config);
    anchor_traps(settings.forces);
    Stage stage{config,
                first_step == 0
                    ? Simulation(machine_, start, settings, control_.notify)
                    : Simulation(machine_, start, settings, control_.notify, progress_.state),
                {start, settings, config.run.steps},
                {observables_.names(), config.run.steps}};
    if (first_step > 0) {
      stage.diffusion.restore(progress_.meters.at("diffusion"));
      stage.averages.restore(progress_.meters.at("averages"));
    }

    control_.on_accepted();
    if (control_.directory && !keeper_) {
      if (first_step == 0) progress_.state = stage.simulation.state();
      keeper();
    }
    control_.on_stage(config, first_step);

    const EnergyMeter meter(machine_, stage.simulation.report().placement);
    take_steps(stage);
    const bool complete = stage.simulation.step() == config.run.steps;
    if (complete) {
      summaries_.push_back(summarize(stage, meter.joules_per(config.run.steps - first_step)));
      progress_.summaries.push_back({config.stage_name, to_json(summaries_.back())});
    }
    save(stage);
    return complete;
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }

  void save(const Stage& stage) {
    progress_.state = stage.simulation.state();
    if (!keeper_) return;
    progress_.meters = {{"diffusion", stage.diffusion.save()}, {"averages", stage.averages.save()}};
    keeper_->save(progress_);
    since_checkpoint_.lap();
  }

  void take_steps(Stage& stage) {
    const OutputConfig& output = stage.config.output;
    Simulation& simulation = stage.simulation;
    Pacer pacer;
    if (simulation.step() == 0) show(stage);
    Stopwatch watch;
    while (simulation.step() < stage.config.run.steps && !control_.should_stop()) {
      const std::uint64_t step = simulation.step();
      const std::uint64_t until = std::min({step + pacer.chunk(), next_showing(stage.config, step),
                                            stage.diffusion.next_stop(step)});
      simulation.advance(until - step);
      const double advancing = watch.lap() / 1e3;
      pacer.record(until - step, advancing);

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
  [[nodiscard]] std::uint64_t next_showing(const Config& config, std::uint64_t step) const {
    const OutputConfig output = keeper_ ? config.output : OutputConfig{};
    std::uint64_t next = config.run.steps;
    for (const std::uint64_t every : {control_.observe_every, output.trajectory_every,
                                      output.observables_every, output.checkpoint_every}) {
      if (every > 0) next = std::min(next, (step / every + 1) * every);
    }
    return next;
  }

  void show(Stage& stage) {
    const Config& config = stage.config;
    const std::uint64_t step = stage.simulation.step();
    if (keeper_) {
      Recorder& recorder = keeper_->recorder();
      recorder.check();
      if (is_due(step, config.output.trajectory_every))
        recorder.add_frame(config, stage.simulation);
      if (is_due(step, config.output.observables_every)) {
        const std::vector<double> values = observables_.measure(stage.simulation, config.fluid.kT);
        recorder.add_row(config, step, values);
        stage.averages.add(step, values);
      }
    }
    if (!is_due(step, control_.observe_every)) return;
    const std::vector<Vec3d> positions = stage.simulation.positions();
    control_.observe({progress_.stage, step, static_cast<double>(step) * config.run.dt, positions,
                      stage.simulation.tally()});
  }

  [[nodiscard]] Summary summarize(const Stage& stage, std::optional<double> joules) const {
    const Config& config = stage.config;
    Summary summary;
    summary.stage_name = config.stage_name;
    summary.particles = progress_.start.positions.size();
    summary.steps = config.run.steps;
    summary.seed = config.run.seed;
    summary.has_units = config.fluid.temperature.has_value();
    summary.sheared = config.flow.shear_rate != 0;
    summary.ms_per_step = 1e3 * progress_.seconds / static_cast<double>(config.run.steps);
    summary.gpu_joules_per_step = joules;
    summary.engine = stage.simulation.report();
    summary.diffusion = stage.diffusion.result();
    summary.averages = stage.averages.result();
    return summary;
  }

  const Config& config_;
  const Machine& machine_;
  const RunControl& control_;
  Checkpoint progress_;
  std::optional<DirectoryLock> lock_;  ///< until the keeper has it
  Observables observables_;
  std::vector<Summary> summaries_;
  std::optional<Keeper> keeper_;
  Stopwatch since_checkpoint_;
};

}  // namespace

RunResult run_simulation(const Config& config, const Machine& machine, System start,
                         const RunControl& control) {
  return Driver(config, machine, control, {std::move(start)}, std::nullopt).run();
}

RunResult resume_simulation(const Config& config, const Machine& machine, SavedRun saved,
                            const RunControl& control) {
  return Driver(config, machine, control, std::move(saved.checkpoint), std::move(saved.lock)).run();
}

}  // namespace perrin
