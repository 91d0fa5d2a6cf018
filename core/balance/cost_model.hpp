#pragma once

#include <array>

#include "core/balance/workload.hpp"
#include "core/ewald/operator.hpp"

namespace perrin {

inline constexpr int kLoadsPerStage = 4;
/// Raise it when the loads or the kernels change, so that stored rates are measured again.
inline constexpr int kCostModelRevision = 4;

/// For each stage, a few measures of its work, such as calls, particles, pairs or mesh points; or
/// the milliseconds that one of each takes. A stage's time is the sum of their products.
using StageTable = std::array<std::array<double, kLoadsPerStage>, kStageCount>;

/// The work of one use, with its sorting and search in full unless a skin spares it some.
StageTable stage_loads(const Workload& workload, const EwaldPlan& plan, double lanczos_steps);

/// The sets of positions that one search should serve.
double list_lifetime(const Workload& workload, const EwaldPlan& plan);

double expected_lanczos_steps(const Workload& workload, const EwaldPlan& plan);

StageTimes predicted_times(const StageTable& rates, const Workload& workload,
                           const EwaldPlan& plan);

TermSpec term_spec(const Workload& workload, const EwaldPlan& plan);

/// What an EwaldOperator will hold on each device.
struct OperatorBytes {
  double with_mesh = 0;
  double on_host = 0;  ///< zero unless the halves are split
};

OperatorBytes predicted_bytes(Halves halves, const Workload& workload, const EwaldPlan& plan);

}  // namespace perrin
