#pragma once

#include <functional>
#include <vector>

#include "core/balance/balancer.hpp"
#include "core/balance/cost_model.hpp"

namespace perrin {

/// From a window's first use, which sorts and searches, and a later one, or the same one again.
PhaseTimes phase_times(const OperatorTimes& first, const OperatorTimes& later);

using RatesByMesh = std::function<StageTable(Vec3i mesh)>;

/// The plans that a balancer may choose from, and what the cost model expects of each.
struct Menu {
  std::vector<EwaldPlan> plans;
  std::vector<Option> options;

  /// Keeps the `accurate` plans that fit in `room`, if need be by taking a block's columns a few at
  /// a time. With `either_interpolation`, each also comes with stored weights where those fit.
  /// Each gets the skin that should be fastest, and then also comes without.
  static Menu of(const std::vector<EwaldPlan>& accurate, Halves halves, const Workload& workload,
                 const RatesByMesh& rates_for, OperatorBytes room, bool either_interpolation);
};

/// The least that any of `accurate` needs on the device that holds the mesh, given room on the
/// host.
double least_bytes(const std::vector<EwaldPlan>& accurate, Halves halves, const Workload& workload,
                   double room_on_host);

}  // namespace perrin
