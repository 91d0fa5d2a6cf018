#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/balance/planner.hpp"
#include "core/errors.hpp"
#include "core/mobility/error_probe.hpp"
#include "core/mobility/report.hpp"

namespace perrin {

struct Configuration {
  ConstBlock positions;
  std::optional<Box> sheared_box;  ///< see Job
};

/// One kind of request, and the operator that serves it now. It gives the balancer its timings and
/// follows its choices, but uses no plan until that plan's error has been measured. Plans change
/// only between windows, or when a window's first use fails.
class Phase {
 public:
  /// Trials may lose `budget_ms`; with none, the cost model alone chooses. Throws SettingError if
  /// no plan is accurate enough. A `given` plan is taken on trust, and kept.
  Phase(std::string name, Planner planner, std::shared_ptr<const ErrorProbe> probe,
        double budget_ms, Notify notify, const std::optional<MeasuredPlan>& given);

  /// Begins a window. `run_ms` is this phase's share of the time since the last one.
  void set_positions(const Configuration& configuration, double run_ms);
  void apply(const Request& request);

  /// Whether windows like the last could be recorded: the plan is settled, in place and timed.
  [[nodiscard]] bool is_routine() const;
  void set_positions_routinely(ConstBlock positions);
  const PairList* lend_pairs(ConstBlock positions) { return operator_->lend_pairs(positions); }

  [[nodiscard]] bool is_unlike(const Crowding& crowding) const;
  /// Measures the plan again, and replaces it if it misses or was made for another structure.
  void inspect(std::shared_ptr<const ErrorProbe> probe, const Crowding& crowding);
  /// After NotPositive: takes a cutoff that rules it out. Returns false if the pins forbid that.
  bool widen_cutoff();

  [[nodiscard]] bool tuning() const { return !balancer_->settled(); }
  void stop_tuning();
  /// Counts time that has gone into choosing against the budget.
  void charge(double ms) { balancer_->charge(ms); }

  [[nodiscard]] MeasuredPlan plan() const { return {plan_, error_}; }
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] double tuning_ms() const { return lost_before_ms_ + balancer_->lost_ms(); }
  [[nodiscard]] PlanReport report() const;

 private:
  void new_menu();
  void install(const EwaldPlan& plan);
  void follow_balancer();
  void follow_or_carry_on(bool with_new_menu);
  void use(const Request& request);
  void collect(const PhaseTimes& times);
  void observe(const PhaseTimes& times);
  void explain_any_gap(const PhaseTimes& best) const;
  void announce(const std::string& what, const EwaldPlan& plan, const PhaseTimes& times) const;

  std::string name_;
  Planner planner_;
  std::shared_ptr<const ErrorProbe> probe_;
  Notify notify_;
  bool may_tune_;
  double first_budget_ms_;
  double lost_before_ms_ = 0;  ///< by earlier balancers

  Menu menu_;
  std::optional<Balancer> balancer_;
  EwaldPlan plan_;
  std::unique_ptr<EwaldOperator> operator_;
  double error_ = 0;
  bool stuck_ = false;  ///< on a given plan, or on one that misses, since there is no other

  Configuration configuration_;
  int untimed_windows_ = 0;
  double untimed_ms_ = 0;
  int uses_ = 0;  ///< in this window
  bool timing_ = false;
  bool after_routine_ = false;
  bool owes_timing_ = false;
  std::vector<PhaseTimes> collected_;  ///< for the balancer's next timing
  OperatorTimes first_use_;
  std::optional<PhaseTimes> latest_;
  std::vector<PlanTrial> trials_;
};

}  // namespace perrin
