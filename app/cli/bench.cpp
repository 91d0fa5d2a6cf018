#include <fmt/core.h>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/tables.hpp"
#include "app/config/config.hpp"
#include "app/io/new_file.hpp"
#include "app/io/summary.hpp"
#include "app/start/initial_system.hpp"
#include "app/start/packing.hpp"
#include "core/dynamics/benchmark.hpp"
#include "core/dynamics/force_tables.hpp"

namespace perrin {
namespace {

std::string standard_case(int particles) {
  return fmt::format(
      "box: {{volume_fraction: 0.2}}\n"
      "particles: {{types: {{sphere: {{radius: 1, count: {}, charge: 1}}}}}}\n"
      "run: {{dt: 1.0e-3, steps: 200, seed: 1}}\n",
      particles);
}

/// The spheres' charges alternate, for a Coulomb force that `--set` may add.
System standard_system(const Config& config, bool mixture, const Notify& notify) {
  System system = make_initial_system(config, notify);
  const auto count = static_cast<double>(system.positions.size());
  if (has_force<CoulombForce>(config.forces)) {
    system.types.push_back({"counter", 1, -1});
    for (std::size_t i = 1; i < system.type_of.size(); i += 2) system.type_of[i] = 1;
  }
  if (!mixture) return system;
  std::vector<double> radii(system.positions.size());
  double mean_cube = 0;
  for (double i = 0.5; double& radius : radii) {
    radius = 0.5 + 0.5 * i++ / count;
    mean_cube += std::pow(radius, 3) / count;
  }
  system.box = system.box.scaled(std::cbrt(mean_cube));
  if (!system.box.is_open()) system.positions = pack_at_random(system.box, radii, config.run.seed);
  system.set_radii(std::move(radii));
  return system;
}

/// A window's first step pays for all its displacements, so part of a window would mislead.
std::uint64_t in_whole_windows(std::uint64_t steps, std::uint64_t window) {
  return (steps + window - 1) / window * window;
}

Summary measure(const Config& config, bool with_scan, bool mixture) {
  if (with_scan && config.hydrodynamics.model == HydrodynamicModel::kNone) {
    throw SettingError("hydrodynamics.model", "none has no plans to scan; use rpy, or drop --scan");
  }
  if (with_scan && config.hydrodynamics.sampler == Sampler::kCholesky) {
    throw SettingError("hydrodynamics.sampler",
                       "cholesky has no plans to scan; use split, or drop --scan");
  }
  Console console;
  const Machine machine =
      assemble_machine(config.compute, CacheAccess::kReadWrite, console.notifier());
  const System system = standard_system(config, mixture, console.notifier());
  const std::uint64_t steps = in_whole_windows(config.run.steps, config.hydrodynamics.window);
  const BenchmarkResult result =
      run_benchmark(machine, system, simulation_settings(config), steps, console.notifier());
  console.release_notes();
  std::optional<Scan> scan;
  if (with_scan) {
    scan = scan_benchmark(machine, system, simulation_settings(config), result.report.placement);
  }
  return {.particles = system.positions.size(),
          .steps = steps,
          .seed = config.run.seed,
          .ms_per_step = result.ms_per_step,
          .ms_per_product = result.ms_per_product,
          .ms_per_coulomb_product = result.ms_per_coulomb_product,
          .gpu_joules_per_step = result.gpu_joules_per_step,
          .engine = result.report,
          .diffusion = std::nullopt,
          .scan = scan};
}

}  // namespace

void bench_command(const BenchOptions& options) {
  const Config config = load_bench_config(standard_case(options.particles), options.overrides);
  if (options.json) require_creatable(*options.json);
  try {
    const Summary summary = measure(config, options.scan, options.mixture);
    print_summary(summary);
    if (options.json) write_new_file(*options.json, to_json(summary));
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
}

}  // namespace perrin
