#pragma once

#include <cstdint>
#include <optional>

#include "core/device/machine.hpp"
#include "core/device/stage_clock.hpp"
#include "core/settings.hpp"

namespace perrin {

/// What a machine's cards have drawn since the meter was made.
class EnergyMeter {
 public:
  EnergyMeter(const Machine& machine, Placement placement)
      : counter_(placement == Placement::kCpu ? nullptr : machine.gpu_joules),
        start_(counter_ ? counter_() : std::nullopt) {}

  /// A card's counter moves only about ten times a second.
  [[nodiscard]] bool needs_longer() const { return start_ && watch_.elapsed() < kShortestMs; }

  /// Empty if there is no counter, or it is too soon.
  [[nodiscard]] std::optional<double> joules_per(std::uint64_t steps) const {
    if (!start_ || needs_longer()) return std::nullopt;
    const std::optional<double> now = counter_();
    if (!now) return std::nullopt;
    return (*now - *start_) / static_cast<double>(steps);
  }

 private:
  static constexpr double kShortestMs = 1000;

  EnergyCounter counter_;
  std::optional<double> start_;
  Stopwatch watch_;
};

}  // namespace perrin
