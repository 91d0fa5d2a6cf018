#include "app/cli/deferred_stop.hpp"

#include <atomic>

namespace perrin {
namespace {

using Action = struct sigaction;

std::atomic<int> pending_signal = 0;

/// Returns how the signal was handled before.
Action defer(int signal) {
  Action before{};
  sigaction(signal, nullptr, &before);
  if (before.sa_handler == SIG_IGN) return before;  // as a shell leaves SIGINT for background jobs
  Action remember{};
  remember.sa_handler = [](int received) { pending_signal = received; };
  remember.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(signal, &remember, nullptr);
  return before;
}

}  // namespace

DeferredStop::DeferredStop()
    : before_interrupt_(defer(SIGINT)), before_terminate_(defer(SIGTERM)) {}

DeferredStop::~DeferredStop() {
  sigaction(SIGINT, &before_interrupt_, nullptr);
  sigaction(SIGTERM, &before_terminate_, nullptr);
  if (requested()) std::raise(pending_signal);
}

bool DeferredStop::requested() { return pending_signal != 0; }

}  // namespace perrin
