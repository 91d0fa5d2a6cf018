#pragma once

#include <cstdint>
#include <string>

#include "app/cli/console.hpp"

namespace perrin {

/// "42 s", "3 min 05 s", "2 h 10 min" or "3 d 04 h".
std::string format_duration(double seconds);

/// The step, the speed and the time left, `seconds` after step 0. `step` is at least 1.
std::string describe_progress(std::uint64_t step, std::uint64_t steps, double seconds);

/// The same after a bar, where that fits into `width` characters.
std::string progress_bar(std::uint64_t step, std::uint64_t steps, double seconds, int width);

/// Shows a bar on a terminal. Elsewhere it prints plain lines, ever more rarely.
class Progress {
 public:
  Progress(Console& console, std::uint64_t steps);

  void update(std::uint64_t step, double seconds);

 private:
  Console& console_;
  std::uint64_t steps_;
  double next_report_seconds_;
};

}  // namespace perrin
