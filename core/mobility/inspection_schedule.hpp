#pragma once

#include <cstdint>

namespace perrin {

/// Says when a check on a running job is due. Structure changes fastest at first, so checks come at
/// steps that grow by a factor; and between those, whenever they cost only a set share of the time.
class InspectionSchedule {
 public:
  InspectionSchedule(std::uint64_t growth, double share) : growth_(growth), share_(share) {}

  [[nodiscard]] bool is_due(std::uint64_t step, double now_ms) const {
    return step >= milestone_ || (step >= last_step_ + kLeastGap && now_ms >= affordable_ms_);
  }

  /// The steps that may pass before a check is due, however cheap it is.
  [[nodiscard]] std::uint64_t steps_left(std::uint64_t step) const {
    return step < milestone_ ? milestone_ - step : 0;
  }

  void done(std::uint64_t step, double now_ms, double cost_ms) {
    while (milestone_ <= step) milestone_ *= growth_;
    last_step_ = step;
    affordable_ms_ = now_ms + cost_ms / share_;
  }

 private:
  static constexpr std::uint64_t kLeastGap = 200;

  std::uint64_t growth_;
  double share_;
  std::uint64_t milestone_ = kLeastGap;
  std::uint64_t last_step_ = 0;
  double affordable_ms_ = 0;
};

}  // namespace perrin
