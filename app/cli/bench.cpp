#include <fmt/core.h>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/tables.hpp"
#include "app/config/config.hpp"
#include "app/io/new_file.hpp"
#include "app/io/summary.hpp"
#include "app/start/initial_system.hpp"
#include "core/dynamics/benchmark.hpp"

namespace perrin {
namespace {

std::string standard_case(int particles) {
  return fmt::format(
      "box: {{volume_fraction: 0.2}}\n"
      "particles: {{types: {{sphere: {{radius: 1, count: {}}}}}}}\n"
      "run: {{dt: 1.0e-3, steps: 200, seed: 1}}\n",
      particles);
}

/// A window's first step pays for all its displacements, so part of a window would mislead.
std::uint64_t in_whole_windows(std::uint64_t steps, std::uint64_t window) {
  return (steps + window - 1) / window * window;
}

Summary measure(const Config& config, bool with_scan) {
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
  const System system = make_initial_system(config, console.notifier());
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
    const Summary summary = measure(config, options.scan);
    print_summary(summary);
    if (options.json) write_new_file(*options.json, to_json(summary));
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
}

}  // namespace perrin
