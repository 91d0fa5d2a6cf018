#pragma once

#include <optional>
#include <vector>

#include "core/balance/workload.hpp"
#include "core/ewald/plan.hpp"

namespace perrin {

inline constexpr int kSmallestMesh = 8;

/// Which plans may be considered.
struct PlanLimits {
  double error;  ///< the most that the estimate may give
  Precision precision;
  bool proven_positive;  ///< only cutoffs that make the near half positive in any configuration
  PlanPins pins;
};

double estimated_error(const Workload& workload, const EwaldPlan& plan);

/// For each order and each mesh that FFTs are quick on, the plan with the shortest cutoff that is
/// accurate enough. A finer mesh moves work from the near half to the wave half.
std::vector<EwaldPlan> accurate_plans(const Workload& workload, const PlanLimits& limits);

/// For pins that leave no accurate plan: the one that comes closest.
EwaldPlan closest_plan(const Workload& workload, const PlanLimits& limits);

/// Throws SettingError for pins that no plan could have, whatever the tolerance.
void check_pins(const PlanPins& pins, const Workload& workload);

}  // namespace perrin
