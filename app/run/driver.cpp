#include "app/run/driver.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "app/analysis/diffusion.hpp"
#include "app/analysis/observables.hpp"
#include "app/io/new_file.hpp"
#include "app/io/recorder.hpp"
#include "app/io/run_directory.hpp"
#include "app/run/pacer.hpp"
#include "core/device/energy_meter.hpp"
#include "core/device/stage_clock.hpp"

namespace perrin {
namespace {

class Driver {
 public:
  Driver(const Config& config, const Machine& machine, System start, const RunControl& control)
      : config_(config),
        machine_(machine),
        control_(control),
        observables_(start),
        result_{{}, 0, std::move(start)} {}

  RunResult run() && {
    for (const std::string& note : config_.notes) control_.notify(note);
    if (control_.directory) try_later_stages();
    std::vector<Summary> summaries;
    for (const Config& stage : stages_of(config_)) {
      std::optional<Summary> summary = run_stage(stage, summaries.size());
      if (!summary) break;
      summaries.push_back(std::move(*summary));
    }
    if (recorder_) recorder_->finish();
    if (summaries.size() < stages_of(config_).size()) return std::move(result_);

    Summary& summary = result_.summary.emplace(summaries.back());
    if (!config_.stages.empty()) summary.stages = std::move(summaries);
    if (control_.directory) write_new_file(*control_.directory / kSummaryFile, to_json(summary));
    return std::move(result_);
  }

 private:
  /// A setting that cannot be met is better refused now than after hours of earlier stages.
  void try_later_stages() const {
    for (const Config& stage : stages_of(config_).subspan(1)) {
      try {
        const Simulation trial(machine_, result_.system, simulation_settings(stage),
                               [](const std::string&) {});
      } catch (const SettingError& error) {
        throw stage.origins.locate(error);
      }
    }
  }

  /// Empty if the run was stopped.
  std::optional<Summary> run_stage(const Config& stage, std::size_t index) try {
    System& system = result_.system;
    SimulationSettings settings = simulation_settings(stage);
    anchor_traps(settings.forces);
    Simulation simulation(machine_, system, settings, control_.notify);
    DiffusionMeter diffusion(system, settings, stage.run.steps);

    // Nothing is written until every setting has been accepted.
    if (index == 0 && control_.directory) {
      claim_run_directory(*control_.directory, to_yaml(config_));
    }
    control_.on_stage(stage);
    if (index == 0 && control_.directory)
      recorder_.emplace(*control_.directory, config_, system, observables_.names());
    averages_.emplace(observables_.names(), stage.run.steps);

    const EnergyMeter meter(machine_, simulation.report().placement);
    const double seconds = take_steps(stage, index, simulation, diffusion);
    const std::optional<double> joules = meter.joules_per(simulation.step());
    result_.steps += simulation.step();
    system.positions = simulation.positions();
    system.box = simulation.box();
    if (simulation.step() < stage.run.steps) return std::nullopt;

    Summary summary;
    summary.stage_name = stage.stage_name;
    summary.particles = system.positions.size();
    summary.steps = stage.run.steps;
    summary.seed = stage.run.seed;
    summary.has_units = stage.fluid.temperature.has_value();
    summary.sheared = stage.flow.shear_rate != 0;
    summary.ms_per_step = 1e3 * seconds / static_cast<double>(stage.run.steps);
    summary.gpu_joules_per_step = joules;
    summary.engine = simulation.report();
    summary.diffusion = diffusion.result();
    summary.averages = averages_->result();
    return summary;
  } catch (const SettingError& error) {
    throw stage.origins.locate(error);
  }

  /// A trap that goes on from the stage before holds its particles where it did. A new one takes
  /// them where they are now.
  void anchor_traps(std::vector<Force>& forces) {
    const std::map<std::string, Trap> before = std::exchange(traps_, {});
    for (Force& force : forces) {
      auto* trap = std::get_if<Trap>(&force.law);
      if (trap == nullptr) continue;
      const auto earlier = before.find(force.name);
      const bool goes_on = earlier != before.end() && earlier->second.center == trap->center;
      trap->start = goes_on ? earlier->second.start : result_.system.positions;
      traps_[force.name] = *trap;
    }
  }

  /// Returns the seconds that they took.
  double take_steps(const Config& stage, std::size_t index, Simulation& simulation,
                    DiffusionMeter& diffusion) {
    Pacer pacer;
    show(stage, index, simulation);
    Stopwatch watch;
    double seconds = 0;
    while (simulation.step() < stage.run.steps && !control_.should_stop()) {
      const std::uint64_t step = simulation.step();
      const std::uint64_t until =
          std::min({step + pacer.chunk(), next_showing(stage, step), diffusion.next_stop(step)});
      simulation.advance(until - step);
      const double advancing = watch.lap() / 1e3;
      pacer.record(until - step, advancing);

      show(stage, index, simulation);
      diffusion.observe(simulation);
      seconds += advancing + watch.lap() / 1e3;
      control_.on_progress(until, seconds);
    }
    return seconds;
  }

  /// The first step after `step` that the files or the caller want to see, or the stage's last.
  [[nodiscard]] std::uint64_t next_showing(const Config& stage, std::uint64_t step) const {
    std::uint64_t next = stage.run.steps;
    for (const std::uint64_t every :
         {control_.observe_every, recorder_ ? stage.output.trajectory_every : 0,
          recorder_ ? stage.output.observables_every : 0}) {
      if (every > 0) next = std::min(next, (step / every + 1) * every);
    }
    return next;
  }

  void show(const Config& stage, std::size_t index, Simulation& simulation) {
    const std::uint64_t step = simulation.step();
    const auto is_due = [step](std::uint64_t every) { return every > 0 && step % every == 0; };
    if (recorder_) {
      recorder_->check();
      if (is_due(stage.output.trajectory_every)) recorder_->add_frame(stage, simulation);
      if (is_due(stage.output.observables_every)) {
        const std::vector<double> values = observables_.measure(simulation, stage.fluid.kT);
        recorder_->add_row(stage, step, values);
        averages_->add(step, values);
      }
    }
    if (!is_due(control_.observe_every)) return;
    const std::vector<Vec3d> positions = simulation.positions();
    control_.observe(
        {index, step, static_cast<double>(step) * stage.run.dt, positions, simulation.tally()});
  }

  const Config& config_;
  const Machine& machine_;
  const RunControl& control_;
  Observables observables_;
  RunResult result_;
  std::optional<TimeAverages> averages_;  ///< of the latest stage
  std::optional<Recorder> recorder_;
  std::map<std::string, Trap> traps_;  ///< of the latest stage, by name
};

}  // namespace

RunResult run_simulation(const Config& config, const Machine& machine, System start,
                         const RunControl& control) {
  return Driver(config, machine, std::move(start), control).run();
}

}  // namespace perrin
