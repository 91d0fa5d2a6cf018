#include "app/io/background_writer.hpp"

#include <utility>

namespace perrin {

BackgroundWriter::BackgroundWriter(int capacity) {
  queue_.set_capacity(capacity);
  thread_ = std::thread([this] { work(); });
}

BackgroundWriter::~BackgroundWriter() { join(); }

void BackgroundWriter::submit(Job job) { queue_.push(std::move(job)); }

void BackgroundWriter::rethrow_failure() const {
  if (failed_) std::rethrow_exception(failure_);
}

void BackgroundWriter::drain() {
  finish();
  thread_ = std::thread([this] { work(); });
}

void BackgroundWriter::finish() {
  join();
  rethrow_failure();
}

void BackgroundWriter::work() {
  while (true) {
    Job job;
    queue_.pop(job);
    if (!job) return;
    if (failed_) continue;  // keep taking jobs, or a full queue would block the producer for ever
    try {
      job();
    } catch (...) {
      failure_ = std::current_exception();
      failed_ = true;
    }
  }
}

void BackgroundWriter::join() {
  if (!thread_.joinable()) return;
  queue_.push(Job{});
  thread_.join();
}

}  // namespace perrin
