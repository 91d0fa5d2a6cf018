#include "core/mobility/phase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace perrin {
namespace {

// Timing makes a GPU wait, so a settled plan is timed only when one of these has passed.
constexpr int kWindowsBetweenTimings = 8;
constexpr double kMsBetweenTimings = 20;
constexpr double kMostInAMean = 6;  // windows; searches that are rarer cost little
constexpr double kClearlyMoreCrowded = 1.3;
constexpr double kWellBalanced = 0.9;  // the quicker device's time over the other's

}  // namespace

Phase::Phase(std::string name, Planner planner, std::shared_ptr<const ErrorProbe> probe,
             double budget_ms, Notify notify, const std::optional<MeasuredPlan>& given)
    : name_(std::move(name)),
      planner_(std::move(planner)),
      probe_(std::move(probe)),
      notify_(std::move(notify)),
      may_tune_(budget_ms > 0),
      first_budget_ms_(budget_ms) {
  if (!given) {
    new_menu();
    follow_balancer();
    return;
  }
  stuck_ = true;
  plan_ = given->plan;
  error_ = given->error;
  menu_ = {{plan_}, {Option{}}};
  balancer_.emplace(menu_.options, BalancerRules{});
  stop_tuning();
  operator_ =
      std::make_unique<EwaldOperator>(planner_.halves(), term_spec(planner_.workload(), plan_));
}

void Phase::new_menu() {
  menu_ = planner_.menu();
  const double budget_ms = balancer_ ? balancer_->budget_left_ms() : first_budget_ms_;
  if (balancer_) lost_before_ms_ += balancer_->lost_ms();
  balancer_.emplace(menu_.options,
                    BalancerRules{planner_.halves().split(),
                                  planner_.workload().duty.uses_per_search, budget_ms});
  if (!may_tune_) balancer_->stop();
}

void Phase::install(const EwaldPlan& plan) {
  if (operator_ && plan == plan_) return;
  operator_.reset();  // two at once might not fit
  latest_.reset();
  collected_.clear();
  plan_ = plan;
  auto made =
      std::make_unique<EwaldOperator>(planner_.halves(), term_spec(planner_.workload(), plan));
  error_ = probe_->error_of(*made, *planner_.halves().wave);
  operator_ = std::move(made);
}

void Phase::follow_balancer() {
  for (;; new_menu()) {
    try {
      install(menu_.plans[balancer_->current()]);
      if (planner_.accepts(plan_, error_)) return;
    } catch (const OutOfMemory& failure) {
      planner_.ran_out(plan_, failure);
    }
  }
}

/// Settings that were good at the start are no reason to lose a run.
void Phase::follow_or_carry_on(bool with_new_menu) {
  const EwaldPlan before = plan_;
  Stopwatch watch;
  try {
    if (with_new_menu) new_menu();
    follow_balancer();
  } catch (const SettingError& refusal) {
    stuck_ = true;
    stop_tuning();
    install(before);
    if (error_ > planner_.workload().tolerance) {
      notify_(fmt::format(
          "warning: the run goes on with {} error of {:.2e}. {}: {}",
          planner_.workload().interaction.is_scalar() ? "an electrostatic" : "a mobility", error_,
          refusal.key(), refusal.what()));
    }
  }
  balancer_->charge(watch.lap());
}

void Phase::set_positions(const Configuration& configuration, double run_ms) {
  balancer_->earn(run_ms);
  if (!stuck_ && menu_.plans[balancer_->current()] != plan_) follow_or_carry_on(false);
  configuration_ = configuration;
  if (configuration.sheared_box) operator_->reshape(*configuration.sheared_box);
  operator_->set_positions(configuration.positions);
  uses_ = 0;
  untimed_ms_ += run_ms;
  timing_ = ++untimed_windows_ >= kWindowsBetweenTimings || untimed_ms_ >= kMsBetweenTimings ||
            tuning() || !balancer_->typical() || owes_timing_;
  // The first window after a replay is slow to queue, so the second is timed.
  owes_timing_ = std::exchange(after_routine_, false);
  if (owes_timing_) timing_ = false;
  if (timing_) untimed_ms_ = untimed_windows_ = 0;
}

bool Phase::is_routine() const {
  return !tuning() && (stuck_ || menu_.plans[balancer_->current()] == plan_) &&
         balancer_->typical() && !owes_timing_ && operator_->can_be_recorded();
}

void Phase::set_positions_routinely(ConstBlock positions) {
  operator_->set_positions(positions);
  timing_ = false;
  after_routine_ = true;
}

void Phase::apply(const Request& request) {
  for (;;) {
    try {
      return use(request);
    } catch (const OutOfMemory& failure) {
      operator_.reset();
      planner_.ran_out(plan_, failure);
      try {
        new_menu();
        follow_balancer();
      } catch (const SettingError&) {
        throw OutOfMemory(failure);
      }
      set_positions(configuration_, 0);
    }
  }
}

/// Where uses share a search, a window's first use pays for it, and its second shows the rest.
void Phase::use(const Request& request) {
  const bool shares_search = planner_.workload().duty.uses_per_search > 1;
  const int number = uses_++;
  const bool is_typical = request.virial == nullptr;
  if (!timing_ || !is_typical || number > (shares_search ? 1 : 0)) return operator_->apply(request);

  const OperatorTimes times = operator_->timed_apply(request);
  if (number == 0) first_use_ = times;
  if (number > 0 || !shares_search) collect(phase_times(first_use_, times));
}

/// With a skin only some windows search, so a timing is the mean over a list's life.
void Phase::collect(const PhaseTimes& times) {
  latest_ = times;
  collected_.push_back(times);
  const auto count = static_cast<double>(collected_.size());
  if (count < std::min(kMostInAMean, std::round(list_lifetime(planner_.workload(), plan_)))) return;
  PhaseTimes mean;
  for (const PhaseTimes& each : std::exchange(collected_, {})) {
    for (const auto part : {&PhaseTimes::near_ms, &PhaseTimes::wave_ms, &PhaseTimes::wall_ms,
                            &PhaseTimes::setup_ms}) {
      mean.*part += each.*part / count;
    }
  }
  observe(mean);
}

void Phase::observe(const PhaseTimes& times) {
  const auto verdict = balancer_->observe(times);
  if (!verdict) return;
  trials_.push_back({plan_, verdict->times});
  announce("tried", plan_, verdict->times);
  if (tuning()) return;

  const EwaldPlan& chosen = menu_.plans[balancer_->current()];
  const PhaseTimes best = balancer_->typical().value();
  announce("settled on", chosen, best);
  if (planner_.halves().split() && chosen.has_mesh()) explain_any_gap(best);
}

void Phase::explain_any_gap(const PhaseTimes& best) const {
  const Halves halves = planner_.halves();
  const auto card_waits = [](const PhaseTimes& t) { return t.wave_ms < kWellBalanced * t.near_ms; };
  const auto shortest = std::find_if(trials_.rbegin(), trials_.rend(), [&](const auto& trial) {
    return planner_.has_shortest_cutoff(trial.plan);
  });
  if (card_waits(best) && shortest != trials_.rend() && card_waits(shortest->times)) {
    notify_(
        fmt::format("{}: the devices cannot finish together, since the {} takes {:.2g} times "
                    "as long as the {} at the shortest safe cutoff",
                    name_, halves.near_name, shortest->times.near_ms / shortest->times.wave_ms,
                    halves.wave_name));
  } else if (card_waits(best) || best.near_ms < kWellBalanced * best.wave_ms) {
    notify_(fmt::format(
        "{}: the {} waits for {:.0f}% of the time, but no plan that was tried is "
        "clearly faster",
        name_, card_waits(best) ? halves.wave_name : halves.near_name,
        100 * std::abs(best.near_ms - best.wave_ms) / std::max(best.near_ms, best.wave_ms)));
  }
}

void Phase::announce(const std::string& what, const EwaldPlan& plan,
                     const PhaseTimes& times) const {
  const Halves halves = planner_.halves();
  if (!halves.split()) return;
  notify_(fmt::format("{}: {} {}: {} {:.3g} ms, {} {:.3g} ms, wall {:.3g} ms", name_, what,
                      describe(plan), halves.near_name, times.near_ms, halves.wave_name,
                      times.wave_ms, times.wall_ms));
}

bool Phase::is_unlike(const Crowding& crowding) const {
  if (planner_.workload().box.is_open()) return false;
  const double cutoff = plan_.cutoff / planner_.workload().radius;
  const double change = crowding.within(cutoff) / planner_.workload().crowding.within(cutoff);
  return !stuck_ && std::max(change, 1 / change) > kClearlyMoreCrowded;
}

void Phase::inspect(std::shared_ptr<const ErrorProbe> probe, const Crowding& crowding) {
  probe_ = std::move(probe);
  if (configuration_.sheared_box) operator_->reshape(planner_.workload().box);
  const double tolerance = planner_.workload().tolerance;
  const double before =
      std::exchange(error_, probe_->error_of(*operator_, *planner_.halves().wave));
  if (error_ > tolerance && before <= tolerance) {
    notify_(
        fmt::format("{}: the error has grown to {:.2e} as the structure changed", name_, error_));
  }
  if (stuck_) return;
  if (is_unlike(crowding)) {
    planner_.set_crowding(crowding);
    follow_or_carry_on(true);
  } else if (!planner_.would_accept(error_)) {
    follow_or_carry_on(false);
  }
}

bool Phase::widen_cutoff() {
  if (stuck_ || !planner_.insist_on_positivity()) return false;
  follow_or_carry_on(true);
  set_positions(configuration_, 0);
  return true;
}

void Phase::stop_tuning() {
  may_tune_ = false;
  balancer_->stop();
}

PlanReport Phase::report() const {
  const bool is_current = menu_.plans[balancer_->current()] == plan_;
  const std::optional<PhaseTimes> typical = is_current ? balancer_->typical() : std::nullopt;
  return {plan_, typical ? typical : latest_, trials_};
}

}  // namespace perrin
