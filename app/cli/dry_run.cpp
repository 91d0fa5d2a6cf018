#include "app/cli/dry_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "app/assemble.hpp"
#include "app/cli/console.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/tables.hpp"
#include "app/start/initial_system.hpp"
#include "core/device/stage_clock.hpp"
#include "core/dynamics/advice.hpp"
#include "core/dynamics/shear.hpp"

namespace perrin {
namespace {

constexpr double kEnoughMs = 200;

/// Always from the start, so that a time step that would blow the run up still gets its advice.
double ms_per_step(Simulation& simulation, const System& system, std::uint64_t window) {
  simulation.freeze_plans();
  simulation.advance(window);
  double ms = 0;
  double steps = 0;
  for (; ms < kEnoughMs && steps < 1000; steps += static_cast<double>(window)) {
    simulation.set_positions(system.positions);
    Stopwatch watch;
    simulation.advance(window);
    ms += watch.lap();
  }
  return ms / steps;
}

void print_disk(const Config& config, std::size_t particles) {
  std::uint64_t frames = 0;
  bool ended_on_frame = false;
  for (const Config& stage : stages_of(config)) {
    const std::uint64_t every = stage.output.trajectory_every;
    if (every > 0) frames += stage.run.steps / every + (ended_on_frame ? 0 : 1);
    ended_on_frame = every > 0 && stage.run.steps % every == 0;
  }
  // A frame also has its box, step and time, and a particle its species and radius.
  const double bytes =
      static_cast<double>(frames) * (static_cast<double>(particles * sizeof(Vec3d)) + 150) +
      (frames > 0 ? 12.0 * static_cast<double>(particles) : 0);
  print_row("disk", fmt::format("{} for {} frames", as_size(bytes), frames));
}

/// What one force asks of the time step.
struct StepLimit {
  double longest;
  std::string reason;
};

std::vector<StepLimit> step_limits(const System& system, const SimulationSettings& settings) {
  std::vector<StepLimit> limits;
  if (const auto time = contact_time(system, settings)) {
    limits.push_back(
        {kAccurateShareOfContact * *time, fmt::format("overlaps relax in {:.2g}", *time)});
  }
  if (const auto stiffest = stiffest_time(system, settings)) {
    limits.push_back(
        {kAccurateShareOfContact * stiffest->first,
         fmt::format("forces.{} relaxes in {:.2g}", stiffest->second, stiffest->first)});
  }
  if (const auto times = trap_times(system, settings)) {
    limits.push_back({times->longest_dt(), fmt::format("traps relax in {:.2g}", times->together)});
  }
  if (const double shrinkage = hard_sphere_shrinkage(system, settings).value_or(0); shrinkage > 0) {
    limits.push_back(
        {settings.dt * std::pow(kMostShrinkage / shrinkage, 2),
         fmt::format("hard spheres act {:.2g}% too small in diameter", 100 * shrinkage)});
  }
  if (const double rate = std::abs(settings.flow.shear_rate); rate > 0) {
    limits.push_back({kMostStrainInWindow / rate,
                      fmt::format("the flow takes {:.2g} for a strain of 1", 1 / rate)});
  }
  return limits;
}

void advise_on_dt(const System& system, const SimulationSettings& settings) {
  const std::vector<StepLimit> limits = step_limits(system, settings);
  if (limits.empty()) {
    const double radius = std::ranges::min(system.all_radii());
    print_row("dt", fmt::format("{:g}: no pair force limits it, and a sphere diffuses {:.2g} radii "
                                "in a step",
                                settings.dt,
                                std::numbers::sqrt3 * diffusive_step(settings, radius) / radius));
    return;
  }
  const auto& [longest, reason] = *std::ranges::min_element(limits, {}, &StepLimit::longest);
  print_row("dt",
            fmt::format("{:g} is {}: {}, so use {:.2g} or less", settings.dt,
                        settings.dt <= 1.001 * longest ? "sound" : "too long", reason, longest));
}

void advise_on_window(const System& system, const SimulationSettings& settings) {
  if (settings.hydrodynamics.model == HydrodynamicModel::kNone) return;
  const int window = settings.hydrodynamics.window;
  const int longest = longest_sound_window(std::ranges::min(system.all_radii()), settings);
  print_row(
      "window",
      fmt::format("{} is {}: up to {} keeps diffusion within {} radii of the frozen "
                  "positions",
                  window, window <= longest ? "sound" : "too long", longest, kLongestFrozenMotion));
}

struct Forecast {
  std::optional<double> step_ms;
  EngineReport engine;
};

/// Every stage is tried on the run's first positions. A later one may need those before it to have
/// shortened its bonds or parted its spheres, and then cannot be timed.
Forecast forecast(const Config& stage, const Machine& machine, const System& system,
                  const Notify& notify) try {
  SimulationSettings settings = simulation_settings(stage);
  settings.max_move = HUGE_VAL;
  Simulation simulation(machine, system, settings, notify);
  const EngineReport planned = simulation.report();
  try {
    const double step_ms = ms_per_step(simulation, system, stage.hydrodynamics.window);
    return {step_ms, simulation.report()};
  } catch (const BlowUp&) {
    if (stage.first_step == 0) throw;
    return {std::nullopt, planned};
  }
} catch (const SettingError& error) {
  throw stage.origins.locate(error);
}

/// Returns the seconds that the stage should take, or 0 if they are unknown.
double print_stage(const Config& stage, const System& system, const Forecast& expected) {
  const SimulationSettings settings = simulation_settings(stage);
  print_row("steps", std::to_string(stage.run.steps));
  advise_on_dt(system, settings);
  advise_on_window(system, settings);
  print_engine(expected.engine);
  print_row("host memory",
            fmt::format("{} for the computation",
                        as_size(static_cast<double>(expected.engine.host_memory_bytes))));
  if (!expected.step_ms) {
    print_row("expected time", "unknown: this stage would blow up from the run's first positions");
    return 0;
  }
  const double seconds = *expected.step_ms / 1e3 * static_cast<double>(stage.run.steps);
  print_row("expected time", fmt::format("{} at {:.3g} ms a step, before tuning",
                                         format_duration(seconds), *expected.step_ms));
  return seconds;
}

}  // namespace

void dry_run(const Config& config) {
  Console console;
  for (const std::string& note : config.notes) console.note(note);
  const Machine machine =
      assemble_machine(machine_settings(config), CacheAccess::kReadOnly, console.notifier());
  const System system = make_initial_system(config, console.notifier());
  const std::span<const Config> stages = stages_of(config);
  std::vector<Forecast> forecasts;
  for (const Config& stage : stages) {
    forecasts.push_back(forecast(stage, machine, system, console.notifier()));
  }
  console.release_notes();

  print_row("particles", std::to_string(system.positions.size()));
  if (config.fluid.temperature) print_row("units", "nm, ps and kJ/mol");
  print_disk(config, system.positions.size());
  double seconds = 0;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    if (!config.stages.empty()) {
      fmt::print("\n");
      print_row("stage", stages[i].stage_name);
    }
    seconds += print_stage(stages[i], system, forecasts[i]);
  }
  if (config.stages.empty()) return;
  fmt::print("\n");
  const bool all_timed =
      std::ranges::all_of(forecasts, [](const Forecast& each) { return each.step_ms.has_value(); });
  print_row("all stages", (all_timed ? "" : "at least ") + format_duration(seconds));
}

}  // namespace perrin
