#include "app/cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace perrin {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr double kFirstLineSeconds = 2;
constexpr double kMostSecondsBetweenLines = 300;
constexpr int kShortestBar = 10;
constexpr int kLongestBar = 40;
/// A usual description's length. The bar gets the rest, so that it keeps its size as digits change.
constexpr int kDescriptionWidth = 62;

double fraction(std::uint64_t step, std::uint64_t steps) {
  return static_cast<double>(step) / static_cast<double>(steps);
}

}  // namespace

std::string format_duration(double seconds) {
  constexpr std::int64_t kMinute = 60;
  constexpr std::int64_t kHour = 60 * kMinute;
  constexpr std::int64_t kDay = 24 * kHour;
  const std::int64_t whole = std::llround(std::min(seconds, 1e18));
  if (whole < kMinute) return fmt::format("{} s", whole);
  if (whole < kHour) return fmt::format("{} min {:02} s", whole / kMinute, whole % kMinute);
  if (whole < kDay) return fmt::format("{} h {:02} min", whole / kHour, whole % kHour / kMinute);
  return fmt::format("{} d {:02} h", whole / kDay, whole % kDay / kHour);
}

std::string describe_progress(std::uint64_t step, std::uint64_t steps, double seconds) {
  const double seconds_per_step = seconds / static_cast<double>(step);
  const std::string time =
      step == steps
          ? "done in " + format_duration(seconds)
          : format_duration(seconds_per_step * static_cast<double>(steps - step)) + " left";
  return fmt::format("step {}/{} ({}%), {:.2f} ms/step, {}", step, steps,
                     static_cast<int>(100 * fraction(step, steps)), 1e3 * seconds_per_step, time);
}

std::string progress_bar(double share, const std::string& description, int width) {
  const int taken = std::max(kDescriptionWidth, static_cast<int>(description.size())) + 3;
  const int cells = std::min(kLongestBar, width - taken);
  if (cells < kShortestBar) return description;
  const auto filled = static_cast<int>(cells * share);
  return fmt::format("[{}{}] {}", std::string(filled, '#'), std::string(cells - filled, '.'),
                     description);
}

Progress::Progress(Console& console)
    : console_(console), next_report_seconds_(console.is_terminal() ? 0 : kFirstLineSeconds) {}

void Progress::update(double share, double seconds, const std::function<std::string()>& describe) {
  if (seconds < next_report_seconds_ && share < 1) return;
  if (console_.is_terminal()) {
    console_.show_status(progress_bar(share, describe(), Console::status_width()));
    if (share >= 1) console_.end_status();
    next_report_seconds_ = seconds + kRedrawSeconds;
  } else {
    console_.note(describe());
    next_report_seconds_ = seconds + std::min(seconds, kMostSecondsBetweenLines);
  }
}

void Progress::update(std::uint64_t step, std::uint64_t steps, double seconds) {
  update(fraction(step, steps), seconds, [&] { return describe_progress(step, steps, seconds); });
}

}  // namespace perrin
