#include "core/dynamics/benchmark.hpp"

#include <algorithm>
#include <utility>

#include "core/device/energy_meter.hpp"
#include "core/dynamics/electrostatics.hpp"
#include "core/dynamics/stepper.hpp"
#include "core/mobility/placement.hpp"

namespace perrin {
namespace {

constexpr std::uint64_t kStepsBetweenResets = 32;
constexpr std::uint64_t kFewestProducts = 10;

SimulationSettings with_random_forces(SimulationSettings settings, std::size_t particles) {
  const NormalSource source{settings.seed, RandomStream::kTuning};
  settings.given_forces.resize(particles);
  for (std::size_t i = 0; i < particles; ++i) {
    settings.given_forces[i] = source.draw<float>(i).first_three().as<double>();
  }
  settings.expected_steps.reset();
  return settings;
}

BenchmarkResult time_steps(const Machine& machine, const System& system,
                           const SimulationSettings& settings, std::uint64_t steps,
                           const Notify& notify) {
  Simulation simulation(machine, system, settings, notify);
  const std::uint64_t window = settings.hydrodynamics.window;
  // Tuning may take thousands of steps, in which spheres without a repulsion would merge.
  while (simulation.tuning()) {
    simulation.advance(window);
    if (simulation.step() % kStepsBetweenResets < window)
      simulation.set_positions(system.positions);
  }
  simulation.freeze_plans();
  simulation.advance(2 * window);
  simulation.set_positions(system.positions);

  const EnergyMeter meter(machine, simulation.report().placement);
  const std::uint64_t first = simulation.step();
  Stopwatch watch;
  simulation.advance(steps);
  BenchmarkResult result{watch.lap() / static_cast<double>(steps), {}, simulation.report(), {}, {}};
  while (meter.needs_longer()) {
    simulation.set_positions(system.positions);
    simulation.advance(steps);
  }
  result.gpu_joules_per_step = meter.joules_per(simulation.step() - first);
  return result;
}

double time_products(const Machine& machine, const System& system, const Job& job,
                     std::span<const Vec3d> sources, std::uint64_t products) {
  const auto engine = place_engine(machine, job, system.positions, {}, [](const std::string&) {});
  Rehearsal rehearsal(*engine, job, system.positions, sources);
  while (engine->tuning()) rehearsal.run(1);
  engine->freeze_plans();
  // Every product does the same work, so a second of them is as good as more.
  const auto in_a_second = static_cast<std::uint64_t>(1000 / rehearsal.run(2));
  return rehearsal.run(std::min(products, std::max(kFewestProducts, in_a_second)));
}

}  // namespace

BenchmarkResult run_benchmark(const Machine& machine, const System& system,
                              SimulationSettings settings, std::uint64_t steps,
                              const Notify& notify) {
  settings = with_random_forces(std::move(settings), system.positions.size());
  BenchmarkResult result = time_steps(machine, system, settings, steps, notify);
  settings.compute.placement = result.report.placement;
  settings.fluid.kT = 0;
  settings.hydrodynamics.window = 1;
  settings.forces.clear();
  const auto time = [&](const Job& job) {
    return time_products(machine, system, job, settings.given_forces, steps);
  };
  if (result.report.product) result.ms_per_product = time(job_of(system, settings));
  if (result.report.electrostatics)
    result.ms_per_coulomb_product = time(electrostatic_job(system, settings));
  return result;
}

Scan scan_benchmark(const Machine& machine, const System& system, SimulationSettings settings,
                    Placement placement) {
  Job job = job_of(system, with_random_forces(std::move(settings), system.positions.size()));
  job.motion = 0;  // a scan's particles stand still, which would flatter a skin
  return scan(Blueprint(machine, placement, job, crowding_of(job, system.positions)),
              *probe_of(job, system.positions, {}));
}

}  // namespace perrin
