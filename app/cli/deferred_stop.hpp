#pragma once

#include <csignal>

namespace perrin {

/// Puts off the effect of SIGINT and SIGTERM until it is destroyed, so that files made after it can
/// be closed first. A second signal of the same kind takes effect at once.
class DeferredStop {
 public:
  DeferredStop();
  ~DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;

  [[nodiscard]] static bool requested();

 private:
  using Action = struct sigaction;

  Action before_interrupt_;
  Action before_terminate_;
};

}  // namespace perrin
