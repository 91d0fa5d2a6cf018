#pragma once

#include <cstddef>
#include <optional>

#include "core/ewald/plan.hpp"
#include "core/settings.hpp"

namespace perrin {

/// The time of one use of an Ewald operator. Where the halves overlap, wall < near + wave.
struct PhaseTimes {
  double near_ms = 0;
  double wave_ms = 0;
  double wall_ms = 0;
};

struct PlanReport {
  EwaldPlan plan;
  std::optional<PhaseTimes> times;  ///< absent if the plan was never used
};

/// What the engine chose and measured. Without hydrodynamics there are no plans and no error.
struct EngineReport {
  Placement placement = Placement::kCpu;
  Precision precision = Precision::kDouble;
  std::optional<double> mobility_error;  ///< measured against the exact sum
  std::size_t gpu_memory_bytes = 0;      ///< the peak, less an empty context
  std::optional<PlanReport> product;
  std::optional<PlanReport> block;
};

}  // namespace perrin
