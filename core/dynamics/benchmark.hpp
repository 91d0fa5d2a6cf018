#pragma once

#include <cstdint>
#include <vector>

#include "core/dynamics/simulation.hpp"
#include "core/mobility/scan.hpp"

namespace perrin {

struct BenchmarkResult {
  double ms_per_step = 0;
  std::optional<double> ms_per_product;  ///< absent without hydrodynamics
  EngineReport report;                   ///< of the steps
  std::optional<double> gpu_joules_per_step;
  std::optional<double> ms_per_coulomb_product;  ///< absent without charges
};

/// Times `steps` steps, and as many products at new positions, after tuning each. Fixed random
/// forces are added to those of the settings.
BenchmarkResult run_benchmark(const Machine& machine, const System& system,
                              SimulationSettings settings, std::uint64_t steps,
                              const Notify& notify);

/// Times the plans that such a benchmark could use in `placement`.
Scan scan_benchmark(const Machine& machine, const System& system, SimulationSettings settings,
                    Placement placement);

}  // namespace perrin
