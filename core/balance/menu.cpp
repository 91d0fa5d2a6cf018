#include "core/balance/menu.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace perrin {
namespace {

constexpr std::array kSkins{0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.25, 1.5};  // in radii
constexpr double kWorthASkin = 0.92;  // the near half's time with it over that without

PhaseTimes predicted_phase(StageTimes stages, const Halves& halves, const Duty& duty) {
  const int columns_each = (duty.columns() + halves.helper_count) / (1 + halves.helper_count);
  for (const Stage stage : {Stage::kSpread, Stage::kFft, Stage::kMultiplier, Stage::kGather}) {
    stages[stage] *= static_cast<double>(columns_each) / duty.columns();
  }
  const auto together = [&](double near, double wave) {
    return halves.split() ? std::max(near, wave) : near + wave;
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
              const RatesByMesh& rates_for, OperatorBytes room, bool either_interpolation) {
  const auto fits = [&](const EwaldPlan& plan) {
    const OperatorBytes bytes = predicted_bytes(halves, workload, plan);
    return bytes.with_mesh <= room.with_mesh && bytes.on_host <= room.on_host;
  };
  Menu menu;
  for (EwaldPlan plan : accurate) {
    while (!fits(plan) && plan.columns_at_once > 1) plan.columns_at_once /= 4;
    if (!fits(plan)) continue;
    const StageTable rates = rates_for(plan.mesh);
    const auto predict = [&](const EwaldPlan& trial) {
      return predicted_phase(predicted_times(rates, workload, trial), halves, workload.duty);
    };
    const auto offer = [&](const EwaldPlan& offered, std::optional<int> variant_of) {
      menu.plans.push_back(offered);
      menu.options.push_back({predict(offered), variant_of});
    };

    const EwaldPlan bare = plan;
    const bool has_list = !workload.box.is_open() && !term_spec(workload, plan).has_large_spheres();
    if (workload.motion > 0 && halves.near->reuses_lists() && has_list) {
      double bar = kWorthASkin * predict(bare).near_ms;
      for (EwaldPlan trial = bare; const double skin : kSkins) {
        trial.skin = skin * workload.radius;
        if (predict(trial).near_ms >= bar || !fits(trial)) continue;
        plan = trial;
        bar = predict(trial).near_ms;
      }
    }
    const auto base = static_cast<int>(menu.plans.size());
    offer(plan, std::nullopt);
    plan.interpolation = Interpolation::kStored;
    if (either_interpolation && plan.has_mesh() && fits(plan)) offer(plan, base);
    // Forces may move particles much faster than diffusion does.
    if (plan.skin > 0) offer(bare, base);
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
