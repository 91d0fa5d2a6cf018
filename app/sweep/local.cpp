#include "app/sweep/local.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <mutex>
#include <utility>

#include "app/cli/progress.hpp"
#include "app/io/run_directory.hpp"
#include "app/sweep/results.hpp"
#include "core/device/stage_clock.hpp"

namespace perrin::sweep {
namespace {

using State = Watchdog::State;

class LocalSweep {
 public:
  LocalSweep(const Plan& plan, std::span<const Task> tasks, const Workshop& workshop,
             const Watchdog& watchdog, Console& console, const std::function<bool()>& should_stop)
      : plan_(plan),
        tasks_(tasks),
        workshop_(workshop),
        watchdog_(watchdog),
        console_(console),
        should_stop_(should_stop),
        progress_(console) {}

  void run() {
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      if (watchdog_.state_of(i) == State::kCrashed) {
        const int signal = watchdog_.crash_signal();
        fail(i, fmt::format("it was ended by signal {} ({})", signal, strsignal(signal)));
        watchdog_.state_of(i) = State::kEnded;
      }
      if (watchdog_.state_of(i) == State::kEnded) {
        ++ended_;
      } else {
        work_ += workshop_.demands()[i].work;
      }
    }
    // One at a time, so that the next crash shows whose it is.
    Resources alone = workshop_.resources();
    alone.most_at_once = 1;
    run_those(State::kSuspect, alone);
    run_those(State::kWaiting, workshop_.resources());
    console_.end_status();
  }

 private:
  void run_those(State state, const Resources& resources) {
    std::vector<std::size_t> chosen;
    std::vector<Demand> demands;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      if (watchdog_.state_of(i) != state) continue;
      chosen.push_back(i);
      demands.push_back(workshop_.demands()[i]);
    }
    schedule(demands, resources, [&](std::size_t i, int card) {
      if (!must_stop()) perform(chosen[i], card);
    });
  }

  /// However short its limit, a sweep that is started again and again gets somewhere.
  [[nodiscard]] bool must_stop() const {
    const double limit = plan_.config_of(0).run.wall_seconds.value_or(HUGE_VAL);
    return should_stop_() || (has_advanced_ && watch_.elapsed() / 1e3 >= limit);
  }

  [[nodiscard]] std::string path_of(std::size_t index, const char* suffix) const {
    return (plan_.directory() / plan_.name_of(tasks_[index])).string() + suffix;
  }

  void perform(std::size_t index, int card) {
    watchdog_.state_of(index) = State::kRunning;
    double counted = 0;
    const auto count_up_to = [&](double share) {
      show(workshop_.demands()[index].work * (share - std::exchange(counted, share)));
    };
    const RunWatch watch{[&](const std::string& note) {
                           std::ofstream(path_of(index, kLogSuffix), std::ios::app) << note << '\n';
                         },
                         [&](double share) {
                           has_advanced_ = true;
                           count_up_to(share);
                         },
                         [this] { return must_stop(); }};
    ++running_;
    bool ended = true;
    try {
      create_output_directory(path_of(index, ""));
      std::filesystem::remove(path_of(index, kFailureSuffix));
      ended = workshop_.run(index, card, watch);
    } catch (const std::bad_alloc&) {
      fail(index, "out of memory");
    } catch (const InputError& failure) {
      // The settings have been checked, so it is about the run's files.
      fail(index, fmt::format("{} (In a sweep, remove {} to run it afresh.)", failure.what(),
                              path_of(index, "")));
    } catch (const std::exception& failure) {
      fail(index, failure.what());
    }
    watchdog_.state_of(index) = State::kEnded;
    --running_;
    if (!ended) return;
    ++ended_;
    count_up_to(1);
  }

  void fail(std::size_t index, const std::string& reason) {
    std::ofstream(path_of(index, kFailureSuffix)) << reason << '\n';
    const std::scoped_lock lock(console_mutex_);
    console_.note(fmt::format("{} failed: {}", plan_.label_of(tasks_[index]), reason));
  }

  void show(double more_work) {
    const std::scoped_lock lock(console_mutex_);
    done_ += more_work;
    const bool all = ended_ == tasks_.size();
    if (std::exchange(shown_all_, all)) return;
    const double share = all ? 1 : std::min(done_ / work_, 0.999);
    const double seconds = watch_.elapsed() / 1e3;
    progress_.update(share, seconds, [&] {
      const std::string state = all ? "done in " + format_duration(seconds)
                                    : fmt::format("{} running, {} left", running_.load(),
                                                  format_duration(seconds * (1 - share) / share));
      return fmt::format("{}/{} runs ({}%), {}", ended_.load(), tasks_.size(),
                         static_cast<int>(100 * share), state);
    });
  }

  const Plan& plan_;
  std::span<const Task> tasks_;
  const Workshop& workshop_;
  const Watchdog& watchdog_;
  Console& console_;
  const std::function<bool()>& should_stop_;
  Stopwatch watch_;
  std::atomic<bool> has_advanced_ = false;
  std::atomic<int> running_ = 0;
  std::atomic<std::size_t> ended_ = 0;
  std::mutex console_mutex_;
  Progress progress_;
  double work_ = 0;
  double done_ = 0;
  bool shown_all_ = false;
};

}  // namespace

void run_locally(const Plan& plan, std::span<const Task> tasks, const Workshop& workshop,
                 const Watchdog& watchdog, Console& console,
                 const std::function<bool()>& should_stop) {
  LocalSweep(plan, tasks, workshop, watchdog, console, should_stop).run();
}

}  // namespace perrin::sweep
