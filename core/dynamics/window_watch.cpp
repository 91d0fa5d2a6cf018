#include "core/dynamics/window_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/dynamics/advice.hpp"

namespace perrin {

std::uint64_t WindowWatch::windows_unwatched(std::uint64_t step) const {
  if (!start_.empty()) return 0;
  return window_ == 1 || watched_ < step / window_ ? UINT64_MAX : watched_ - step / window_;
}

void WindowWatch::ignore_jump() {
  if (!std::exchange(start_, {}).empty()) ++watched_;
}

void WindowWatch::observe(std::uint64_t step, Device& device, ConstBlock positions) {
  if (window_ == 1 || (start_.empty() && step / window_ != watched_)) return;
  std::vector<Vec3d> now = device.download(positions.data, positions.size());
  if (start_.empty()) {
    start_ = std::move(now);
    return;
  }
  for (Vec3d& position : start_) position = sheared(position, strain_);
  const double motion = relative_motion(std::exchange(start_, {}), now) / radius_;
  watched_ = 4 * watched_ + 3;
  if (motion <= kLongestFrozenMotion) return;
  watched_ = 0;
  notify_(fmt::format(
      "warning: particles move {:.2g} radii among each other in a window, so its frozen mobility "
      "is poor; lower hydrodynamics.window to {} or less",
      motion, std::max(1, static_cast<int>(window_ * std::pow(kLongestFrozenMotion / motion, 2)))));
}

}  // namespace perrin
