#include "core/mobility/scan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/mobility/blueprint.hpp"

namespace perrin {
namespace {

// In multiples of the predicted best of the same order.
constexpr double kLeastReach = 1.3;
constexpr double kMostReach = 2.5;
constexpr double kPatienceMs = 3000;  // for each order, after which the least reach must do
constexpr int kFewestRepeats = 3;
constexpr int kMostRepeats = 25;
constexpr double kScanMsPerPlan = 100;

class Scanner {
 public:
  Scanner(const Planner& planner, const ErrorProbe& probe)
      : planner_(planner),
        probe_(probe),
        duty_(planner.workload().duty),
        device_(*planner.halves().wave),
        menu_(planner.menu()),
        positions_(device_.upload(probe.positions())),
        forces_(device_.memory()),
        result_(device_.memory()) {
    const int particles = planner.workload().particles;
    const Block forces = as_block(forces_, particles, duty_.force_columns);
    if (!forces.empty()) device_.fill_normal({0, RandomStream::kProbeForces}, forces);
    request_.forces = forces;
    request_.result = as_block(result_, particles, duty_.columns());
    if (duty_.noise_columns > 0) request_.noise = NormalSource{0, RandomStream::kTuning};
  }

  void scan_order(int order, std::vector<ScanPoint>& points) {
    std::vector<int> options;
    for (int i = 0; i < std::ssize(menu_.plans); ++i) {
      if (menu_.plans[i].order == order && !menu_.options[i].variant_of) options.push_back(i);
    }
    const auto predicted = [&](int i) { return cost(menu_.options[i].predicted); };
    std::ranges::sort(options, {}, predicted);

    std::optional<int> fastest;
    double fastest_ms = HUGE_VAL;
    double spent_ms = 0;
    Stopwatch watch;
    for (const int i : options) {
      spent_ms += watch.lap();
      const double reach = spent_ms < kPatienceMs ? kMostReach : kLeastReach;
      if (predicted(i) > reach * predicted(options.front())) break;
      points.push_back(measure(i));
      if (cost(points.back().times) < fastest_ms) fastest = i;
      fastest_ms = std::min(fastest_ms, cost(points.back().times));
    }
    for (int i = 0; fastest && i < std::ssize(menu_.plans); ++i) {
      if (menu_.options[i].variant_of == fastest) points.push_back(measure(i));
    }
  }

 private:
  [[nodiscard]] double cost(const PhaseTimes& times) const {
    return cost_of_use(times, duty_.uses_per_search);
  }

  ScanPoint measure(int option) {
    const EwaldPlan& plan = menu_.plans[option];
    const std::size_t before = device_.memory().in_use();
    EwaldOperator mobility(planner_.halves(), term_spec(planner_.workload(), plan));
    const double error = probe_.error_of(mobility, device_);

    std::vector<std::pair<PhaseTimes, StageTimes>> repeats;
    use(mobility);
    for (double spent = 0;
         std::ssize(repeats) < (spent < kScanMsPerPlan ? kMostRepeats : kFewestRepeats);) {
      repeats.push_back(use(mobility));
      spent += repeats.back().first.wall_ms + repeats.back().first.setup_ms;
    }
    std::ranges::sort(repeats, {}, [&](const auto& repeat) { return cost(repeat.first); });
    auto [times, stages] = repeats[repeats.size() / 2];
    if (!planner_.halves().split()) {
      mobility.set_positions({positions_.data(), request_.result.particles, 1});
      stages = mobility.stages_of(request_);
    }
    return {plan,
            times,
            stages,
            duty_.noise_columns > 0 ? mobility.lanczos_steps() : 0,
            menu_.options[option].predicted.wall_ms,
            error,
            static_cast<double>(device_.memory().in_use() - before)};
  }

  std::pair<PhaseTimes, StageTimes> use(EwaldOperator& mobility) {
    mobility.set_positions({positions_.data(), request_.result.particles, 1});
    const OperatorTimes first = mobility.timed_apply(request_);
    const bool shares_search = duty_.uses_per_search > 1;
    return {phase_times(first, shares_search ? mobility.timed_apply(request_) : first),
            first.stages};
  }

  const Planner& planner_;
  const ErrorProbe& probe_;
  Duty duty_;
  Device& device_;
  Menu menu_;
  Buffer<Vec3d> positions_;
  Buffer<Vec3d> forces_;
  Buffer<Vec3d> result_;
  Request request_;
};

std::vector<ScanPoint> scan_phase(const std::optional<Planner>& planner, const ErrorProbe& probe) {
  std::vector<ScanPoint> points;
  if (!planner) return points;
  Scanner scanner(*planner, probe);
  for (const int order : {0, 4, 6, 8}) scanner.scan_order(order, points);
  std::ranges::stable_sort(points, {}, [](const ScanPoint& point) {
    return std::pair(point.plan.order, point.plan.cutoff);
  });
  return points;
}

}  // namespace

Scan scan(const Blueprint& blueprint, const ErrorProbe& probe) {
  const MemoryCap cap(blueprint.halves.wave->memory(), blueprint.job.compute.memory_bytes);
  return {scan_phase(blueprint.product, probe), scan_phase(blueprint.block, probe)};
}

}  // namespace perrin
