#pragma once

#include <tbb/concurrent_queue.h>

#include <atomic>
#include <exception>
#include <functional>
#include <thread>

namespace perrin {

/// Runs jobs in order on a thread of its own, and none after the first that throws. It is a thread
/// and not a TBB task because on one core a task does not start until someone waits for it.
class BackgroundWriter {
 public:
  using Job = std::function<void()>;

  /// At most `capacity` jobs wait, which bounds the memory that a slow disk can cost.
  explicit BackgroundWriter(int capacity);
  /// Completes the jobs that wait, so that a run that fails keeps its output.
  ~BackgroundWriter();
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;

  /// Blocks while the queue is full.
  void submit(Job job);
  /// Throws what a job has thrown, if any has so far.
  void rethrow_failure() const;
  /// Waits for the jobs so far, then throws what one of them threw.
  void drain();
  /// Completes all jobs, then throws what one of them threw.
  void finish();

 private:
  void work();
  void join();

  tbb::concurrent_bounded_queue<Job> queue_;  ///< an empty job ends the thread
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;  ///< publishes `failure_`
  std::thread thread_;
};

}  // namespace perrin
