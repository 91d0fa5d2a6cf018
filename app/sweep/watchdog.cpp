#include "app/sweep/watchdog.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <new>
#include <stdexcept>
#include <system_error>

namespace perrin::sweep {
namespace {

/// Passes on the others of `signals`, which are blocked, until the worker has ended.
int wait_for(pid_t worker, const sigset_t& signals) {
  int status = 0;
  while (waitpid(worker, &status, WNOHANG) == 0) {
    if (int signal = 0; sigwait(&signals, &signal) == 0 && signal != SIGCHLD) kill(worker, signal);
  }
  return status;
}

}  // namespace

Watchdog::Watchdog(std::size_t runs) {
  void* memory = mmap(nullptr, runs + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  states_ = {static_cast<std::atomic<State>*>(memory), runs};
}

Watchdog::~Watchdog() { munmap(states_.data(), states_.size() + 1); }

std::optional<int> Watchdog::stand_guard() {
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&signals, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &before);
  for (const pid_t guard = getpid();;) {
    const pid_t worker = fork();
    if (worker < 0)
      throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (worker == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != guard) std::raise(SIGKILL);
      sigprocmask(SIG_SETMASK, &before, nullptr);
      return std::nullopt;
    }
    const int status = wait_for(worker, signals);
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    const int signal = WTERMSIG(status);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGPIPE) return 128 + signal;
    lay_blame(signal);
  }
}

void Watchdog::lay_blame(int signal) {
  crash_signal_ = signal;
  const auto running =
      std::ranges::count(states_, State::kRunning, [](const auto& state) { return state.load(); });
  if (running == 0) {
    throw std::runtime_error(
        fmt::format("the sweep was ended by signal {} ({}); the same command goes on with it",
                    signal, strsignal(signal)));
  }
  for (std::atomic<State>& state : states_) {
    if (state == State::kRunning) state = running == 1 ? State::kCrashed : State::kSuspect;
  }
}

}  // namespace perrin::sweep
