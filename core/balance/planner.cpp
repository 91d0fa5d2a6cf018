#include "core/balance/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"

namespace perrin {
namespace {

// Estimates are good to a tenth and measurements to a fortieth. The gap above what is accepted also
// leaves room for Lanczos' error in the noise.
constexpr double kAimedAt = 0.8;
constexpr double kAccepted = 0.93;

constexpr double kTightestInSingle = 1e-5;
constexpr int kMissesThatBlameRounding = 4;
constexpr double kBeyondAnyEstimate = 30;  // a miss by this factor is blamed on rounding at once
constexpr int kMostMisses = 10;
constexpr double kWorthTiming = 1.4;  // a plan's predicted time over the best one's

const char* tolerance_key(const Workload& workload) {
  return workload.interaction.is_scalar() ? "electrostatics.tolerance" : "hydrodynamics.tolerance";
}

Precision choose_precision(const Workload& workload, std::optional<Precision> pinned) {
  const bool too_tight = workload.tolerance < kTightestInSingle;
  if (pinned == Precision::kSingle && too_tight) {
    throw SettingError(
        "compute.precision",
        fmt::format("single precision cannot hold a tolerance below {:g}; use double "
                    "or auto, or loosen {}",
                    kTightestInSingle, tolerance_key(workload)));
  }
  // Single precision places a particle to one part in 2^32 of the box.
  const double resolution = norm(workload.box.lengths()) / workload.radius * 0x1p-32;
  const bool too_large = resolution > workload.tolerance / 10;
  return pinned.value_or(too_tight || too_large ? Precision::kDouble : Precision::kSingle);
}

}  // namespace

Planner::Planner(Halves halves, const Workload& workload, const PlanPins& pins,
                 std::optional<Precision> precision, RateBook& rates)
    : halves_(halves),
      workload_(workload),
      rates_(&rates),
      precision_is_pinned_(precision.has_value()),
      // Only a device that races another gains from cutoffs so short that positivity is merely
      // observed.
      limits_{kAimedAt * allowance(), choose_precision(workload, precision),
              workload.duty.noise_columns > 0 && !halves.split(), pins} {
  check_pins(pins, workload);
  find_candidates();
}

/// The error of a few particles varies with where they stand and with the forces.
double Planner::allowance() const {
  return workload_.tolerance / (1 + 2 / std::sqrt(workload_.particles));
}

void Planner::find_candidates() {
  candidates_ = accurate_plans(workload_, limits_);
  last_resort_ = candidates_.empty();
  if (last_resort_) candidates_ = {closest_plan(workload_, limits_)};
}

double Planner::least_bytes(double room_on_host) const {
  return perrin::least_bytes(candidates_, halves_, workload_, room_on_host);
}

Menu Planner::menu() const {
  const StageTable general = rates_->rates(halves_, limits_.precision);
  const auto rates_for = [&, device = halves_.wave->name()](Vec3i mesh) {
    return rates_->for_mesh(general, device, mesh, limits_.precision);
  };
  Menu menu =
      Menu::of(candidates_, halves_, workload_, rates_for, room_, !limits_.pins.interpolation);
  if (menu.plans.empty()) {
    throw SettingError(
        "compute.memory",
        fmt::format("no plan that meets the tolerance on this system fits; allow more memory, "
                    "or loosen {}",
                    tolerance_key(workload_)));
  }
  return menu;
}

void Planner::time_transforms(double budget_ms) const {
  const Menu offered = menu();
  const auto cost = [&](int option) {
    return cost_of_use(offered.options[option].predicted, workload_.duty.uses_per_search);
  };
  std::vector<int> likeliest(offered.plans.size());
  std::iota(likeliest.begin(), likeliest.end(), 0);
  std::ranges::sort(likeliest, {}, cost);
  const Stopwatch watch;
  for (const int option : likeliest) {
    if (cost(option) > kWorthTiming * cost(likeliest.front()) || watch.elapsed() >= budget_ms)
      break;
    if (!offered.plans[option].has_mesh()) continue;
    try {
      rates_->time_transforms(*halves_.wave, offered.plans[option].mesh, limits_.precision);
    } catch (const OutOfMemory&) {
      continue;  // so would the plan, which is withdrawn if it is ever tried
    }
  }
}

bool Planner::has_shortest_cutoff(const EwaldPlan& plan) const {
  return plan.has_mesh() && !limits_.pins.cutoff && !limits_.pins.mesh &&
         plan.cutoff <= 1.05 * std::ranges::min(candidates_, {}, &EwaldPlan::cutoff).cutoff;
}

bool Planner::would_accept(double measured_error) const {
  return measured_error <= (last_resort_ ? workload_.tolerance : kAccepted * allowance());
}

bool Planner::accepts(const EwaldPlan& plan, double measured_error) {
  if (would_accept(measured_error)) {
    misses_ = 0;
    return true;
  }
  if (last_resort_ || ++misses_ > kMostMisses) give_up(plan, measured_error);
  const bool blames_rounding =
      misses_ == kMissesThatBlameRounding ||
      measured_error > kBeyondAnyEstimate * estimated_error(workload_, plan);
  if (blames_rounding && limits_.precision == Precision::kSingle) {
    if (precision_is_pinned_) give_up(plan, measured_error);
    limits_.precision = Precision::kDouble;
  } else {
    const double wanted = kAimedAt * allowance() * std::pow(0.8, misses_ - 1);
    limits_.error = std::min(limits_.error, estimated_error(workload_, plan)) *
                    std::fmax(wanted / measured_error, 0.01);
  }
  find_candidates();
  return false;
}

void Planner::give_up(const EwaldPlan& plan, double measured_error) const {
  const std::string miss =
      fmt::format("an error of {:.2e} on this system, and the tolerance is {:g}", measured_error,
                  workload_.tolerance);
  const PlanPins& pins = limits_.pins;
  if (pins.cutoff || pins.shape || pins.mesh || pins.order) {
    const char* key = pins.mesh ? "mesh" : pins.shape ? "shape" : pins.cutoff ? "cutoff" : "order";
    throw SettingError(
        fmt::format("compute.ewald.{}", key),
        fmt::format("the best plan with what is pinned ({}) has {}; pin less, or loosen {}",
                    describe(plan), miss, tolerance_key(workload_)));
  }
  if (plan.precision == Precision::kSingle && precision_is_pinned_) {
    throw SettingError("compute.precision",
                       fmt::format("single precision leaves {}; use double or auto", miss));
  }
  throw SettingError(tolerance_key(workload_),
                     fmt::format("the best plan has {}; loosen it", miss));
}

void Planner::ran_out(const EwaldPlan& plan, const OutOfMemory& failure) {
  const OperatorBytes bytes = predicted_bytes(halves_, workload_, plan);
  if (halves_.split() && failure.memory() == &halves_.near->memory()) {
    room_.on_host = 0.9 * bytes.on_host;
  } else {
    room_.with_mesh = 0.9 * bytes.with_mesh;
  }
}

bool Planner::insist_on_positivity() {
  if (limits_.proven_positive || limits_.pins.cutoff || workload_.box.is_open()) return false;
  limits_.proven_positive = true;
  find_candidates();
  return true;
}

void Planner::set_crowding(const Crowding& crowding) {
  workload_.crowding = crowding;
  limits_.error = kAimedAt * allowance();
  find_candidates();
}

}  // namespace perrin
