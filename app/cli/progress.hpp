#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "app/cli/console.hpp"

namespace perrin {

/// "42 s", "3 min 05 s", "2 h 10 min" or "3 d 04 h".
std::string format_duration(double seconds);

/// The step, the speed and the time left, `seconds` after step 0. `step` is at least 1.
std::string describe_progress(std::uint64_t step, std::uint64_t steps, double seconds);

/// A description after a bar, where that fits into `width` characters.
std::string progress_bar(double share, const std::string& description, int width);

/// Shows a bar on a terminal. Elsewhere it prints plain lines, ever more rarely.
class Progress {
 public:
  explicit Progress(Console& console);

  void update(double share, double seconds, const std::function<std::string()>& describe);
  void update(std::uint64_t step, std::uint64_t steps, double seconds);

 private:
  Console& console_;
  double next_report_seconds_;
};

}  // namespace perrin
