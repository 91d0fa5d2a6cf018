#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

namespace perrin::sweep {

/// Outlives the process that does the runs, and starts another if that one crashes.
class Watchdog {
 public:
  enum class State : char {
    kWaiting,
    kRunning,
    kSuspect,  ///< was running, among others, at a crash
    kCrashed,  ///< was running alone
    kEnded
  };

  explicit Watchdog(std::size_t runs);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// Forks, so no thread may have been started and no card opened. Each worker gets nothing back,
  /// and goes on with the program. The first process gets the last worker's exit status.
  std::optional<int> stand_guard();

  /// Shared by all those processes.
  [[nodiscard]] std::atomic<State>& state_of(std::size_t run) const { return states_[run]; }
  /// What ended the worker before this one; 0 in the first.
  [[nodiscard]] int crash_signal() const { return crash_signal_; }

 private:
  void lay_blame(int signal);

  std::span<std::atomic<State>> states_;
  int crash_signal_ = 0;
};

}  // namespace perrin::sweep
