#pragma once

#include <optional>
#include <vector>

#include "core/mobility/report.hpp"

namespace perrin {

/// One plan, as the balancer sees it.
struct Option {
  PhaseTimes predicted;
  /// A small change to another option, worth a try only when that one has won.
  std::optional<int> variant_of;
};

struct BalancerRules {
  bool overlapping = false;  ///< the halves run on different devices, and should finish together
  int uses_per_setup = 1;
  double budget_ms = 0;  ///< that trials may lose at first; a hundredth of the run is added to it
};

/// Chooses among plans by their timings. It is a pure state machine: it reads no clock and touches
/// no device.
///
/// It tries the option that the cost model expects most of, once the model is corrected by the
/// timings so far, until none promises a gain. Then it settles, and starts again only if the ratio
/// of the two halves' times moves and stays moved.
class Balancer {
 public:
  struct Verdict {
    int option;
    PhaseTimes times;
  };

  Balancer(std::vector<Option> options, BalancerRules rules);

  /// The option to run next.
  [[nodiscard]] int current() const { return current_; }
  [[nodiscard]] bool settled() const { return settled_; }

  /// Takes a timing of the current option. Returns the verdict on it if that ends its trial.
  std::optional<Verdict> observe(const PhaseTimes& times);
  /// Counts time lost to a change of plan.
  void charge(double ms) { lost_ms_ += ms; }
  /// Counts time that the run has taken.
  void earn(double ms) { rules_.budget_ms += ms / 100; }
  /// Settles on the best option so far, for good.
  void stop();

  /// The medians of the current option's latest timings, if there are any.
  [[nodiscard]] std::optional<PhaseTimes> typical() const;
  /// To changes of plan, and to running slower ones.
  [[nodiscard]] double lost_ms() const { return lost_ms_; }
  [[nodiscard]] double budget_left_ms() const { return rules_.budget_ms - lost_ms_; }
  /// The time of one use, with its share of the setup.
  [[nodiscard]] double cost(const PhaseTimes& times) const;

 private:
  [[nodiscard]] double score(const PhaseTimes& times) const;
  [[nodiscard]] double corrected(int option, double PhaseTimes::* part) const;
  [[nodiscard]] PhaseTimes corrected(int option) const;
  [[nodiscard]] bool trial_is_conclusive() const;
  [[nodiscard]] std::optional<int> most_promising() const;
  Verdict conclude_trial();
  void discount_disturbed_trials();
  void watch_for_change();
  void switch_to(int option);

  std::vector<Option> options_;
  BalancerRules rules_;
  std::vector<std::optional<PhaseTimes>> measured_;
  std::optional<int> best_;
  int current_ = 0;
  bool settled_ = false;
  bool warm_ = false;
  int trials_ = 0;
  int strange_batches_ = 0;
  int since_batch_ = 0;
  std::vector<PhaseTimes> samples_;
  double lost_ms_ = 0;
  double lost_at_verdict_ms_ = 0;
};

}  // namespace perrin
