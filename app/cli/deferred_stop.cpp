#include "app/cli/deferred_stop.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "app/cli/commands.hpp"

namespace perrin {
namespace {

std::atomic<int> pending_signal = 0;
std::atomic<std::time_t> first_signal_time = 0;

void note_signal(int signal) {
  // `timeout` sends each signal twice within a moment, and that is no impatient user.
  const std::time_t now = std::time(nullptr);
  if (pending_signal.exchange(signal) == 0) first_signal_time = now;
  if (signal == SIGINT && first_signal_time != 0 && now > first_signal_time + 1)
    _exit(kStoppedBySignal + SIGINT);
}

}  // namespace

void defer_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as a shell leaves SIGINT for background jobs
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

int stop_signal() { return pending_signal; }

}  // namespace perrin
