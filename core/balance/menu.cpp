#include "core/balance/menu.hpp"

#include <algorithm>
#include <cmath>

namespace perrin {
namespace {

PhaseTimes predicted_phase(const StageTimes& stages, bool overlapping, const Duty& duty) {
  const auto together = [&](double near, double wave) {
    return overlapping ? std::max(near, wave) : near + wave;
  };
  PhaseTimes times{stages.near_ms(), stages.wave_ms()};
  if (duty.uses_per_search > 1) {
    times.near_ms -= stages[Stage::kSearch];
    times.wave_ms -= stages[Stage::kBinning];
    times.setup_ms = together(stages[Stage::kSearch], stages[Stage::kBinning]);
  }
  times.wall_ms = together(times.near_ms, times.wave_ms);
  return times;
}

}  // namespace

PhaseTimes phase_times(const OperatorTimes& first, const OperatorTimes& later) {
  return {later.stages.near_ms(), later.stages.wave_ms(), later.wall_ms,
          std::max(0.0, first.wall_ms - later.wall_ms)};
}

Menu Menu::of(const std::vector<EwaldPlan>& accurate, Halves halves, const Workload& workload,
              const StageTable& rates, OperatorBytes room, bool either_interpolation) {
  const auto fits = [&](const EwaldPlan& plan) {
    const OperatorBytes bytes = predicted_bytes(halves, workload, plan);
    return bytes.with_mesh <= room.with_mesh && bytes.on_host <= room.on_host;
  };
  Menu menu;
  const auto offer = [&](const EwaldPlan& plan, std::optional<int> variant_of) {
    const StageTimes stages = predicted_times(rates, workload, plan);
    menu.plans.push_back(plan);
    menu.options.push_back({predicted_phase(stages, halves.split(), workload.duty), variant_of});
  };
  for (EwaldPlan plan : accurate) {
    while (!fits(plan) && plan.columns_at_once > 1) plan.columns_at_once /= 4;
    if (!fits(plan)) continue;
    offer(plan, std::nullopt);
    plan.interpolation = Interpolation::kStored;
    if (either_interpolation && fits(plan)) offer(plan, static_cast<int>(menu.plans.size()) - 1);
  }
  return menu;
}

double least_bytes(const std::vector<EwaldPlan>& accurate, Halves halves, const Workload& workload,
                   double room_on_host) {
  double least = HUGE_VAL;
  for (EwaldPlan plan : accurate) {
    plan.columns_at_once = 1;
    const OperatorBytes bytes = predicted_bytes(halves, workload, plan);
    if (bytes.on_host <= room_on_host) least = std::min(least, bytes.with_mesh);
  }
  return least;
}

}  // namespace perrin
