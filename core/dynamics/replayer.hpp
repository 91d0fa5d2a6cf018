#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/device/device.hpp"

namespace perrin {

/// Lets a device take windows on its own, from a recording, between the few that the host attends
/// to time them and to guard their accuracy.
class Replayer {
 public:
  Replayer(Device& device, int window, double ms_between_attended_windows)
      : device_(device), window_(window), ms_between_(ms_between_attended_windows) {}

  /// After an attended window, which may have changed anything. At most `windows` routine ones may
  /// follow it.
  void renew(std::uint64_t windows);

  /// Takes up to `wanted` windows from `step` on, and returns how many. With none, the next one
  /// must be attended. `queue` is given the first step of the window that it should queue.
  std::uint64_t replay(std::uint64_t step, std::uint64_t wanted, const QueueWindow& queue);

 private:
  Device& device_;
  int window_;
  double ms_between_;
  bool device_records_ = true;
  std::uint64_t allowed_ = 0;
  std::uint64_t piece_ = 1;  ///< windows between two looks at the clock
  std::unique_ptr<Recording> recording_;
  double ms_left_ = 0;  ///< until a window must be attended
};

}  // namespace perrin
