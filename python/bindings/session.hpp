#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "app/config/config.hpp"
#include "core/device/machine.hpp"
#include "core/device/stage_clock.hpp"

namespace perrin::python {

namespace nb = nanobind;

inline constexpr int kHost = -1;  ///< in place of a card's number

/// A message may hold a path, and that any bytes.
nb::object as_text(std::string_view bytes);

/// The devices of one Python object, and its way into the engine.
class Session {
 public:
  explicit Session(Origins origins);

  /// Runs `job` without the interpreter's lock, and beside no other job of this session. Then its
  /// notes go to the logger `perrin`.
  void work(const std::function<void()>& job);

  // These are for a job.
  void open(const ComputeSettings& compute);
  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Notify& notify() const { return notify_; }
  /// Opens the card if need be.
  const std::shared_ptr<Device>& device(int card);
  /// Whether the job should end. `work` then raises what the signal's handler did. A long
  /// job's notes are passed on here too.
  bool interrupted();

 private:
  std::recursive_mutex mutex_;
  Origins origins_;
  int threads_;
  std::uint64_t main_thread_;
  Machine machine_;
  std::map<int, std::shared_ptr<Device>> devices_;
  std::vector<std::string> notes_;
  Notify notify_ = [this](const std::string& note) { notes_.push_back(note); };
  Stopwatch since_signals_;
  std::exception_ptr interruption_;
};

}  // namespace perrin::python
