#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/device/machine.hpp"
#include "core/ewald/plan.hpp"
#include "core/settings.hpp"

namespace perrin {

/// The time of one use of an Ewald operator. Where the halves overlap, wall < near + wave.
struct PhaseTimes {
  double near_ms = 0;
  double wave_ms = 0;
  double wall_ms = 0;
  /// Sorting and searching, where many uses share them. Otherwise they are in the times above.
  double setup_ms = 0;
};

/// The time of one use, with its share of the setup.
inline double cost_of_use(const PhaseTimes& times, int uses_per_setup) {
  return times.wall_ms + times.setup_ms / uses_per_setup;
}

struct PlanTrial {
  EwaldPlan plan;
  PhaseTimes times;
};

struct PlanReport {
  EwaldPlan plan;
  std::optional<PhaseTimes> times;  ///< absent if the plan was never used
  std::vector<PlanTrial> trials;    ///< the balancer's path, in order
};

struct MeasuredPlan {
  EwaldPlan plan;
  double error = 0;
};

/// All that an engine has chosen, so that another can go on with it.
struct EnginePlans {
  Sampler sampler = Sampler::kSplit;
  std::optional<MeasuredPlan> product;
  std::optional<MeasuredPlan> block;
};

/// What the engine chose and measured. Without hydrodynamics there are no plans and no error.
struct EngineReport {
  Placement placement = Placement::kCpu;
  Precision precision = Precision::kDouble;
  std::optional<double> mobility_error;  ///< measured against the exact sum
  std::size_t gpu_memory_bytes = 0;      ///< the peak, less an empty context
  std::size_t host_memory_bytes = 0;     ///< the peak of the engine's own arrays
  double tuning_ms = 0;                  ///< lost to choosing and trying plans, calibration apart
  std::optional<PlanReport> product;
  std::optional<PlanReport> block;
  std::optional<PlanReport> electrostatics;
  std::optional<double> electrostatic_error;

  /// Takes in the report of the engine that summed the charges.
  void add_electrostatics(const EngineReport& other) {
    electrostatics = other.product;
    electrostatic_error = other.mobility_error;
    tuning_ms += other.tuning_ms;
    if (!mobility_error || other.precision == Precision::kDouble) precision = other.precision;
  }
};

/// Fills in the peaks of the devices that the placement uses.
EngineReport with_memory(EngineReport report, const Machine& machine);

}  // namespace perrin
