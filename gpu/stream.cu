#include <stdexcept>
#include <string>

#include "gpu/stream.cuh"

namespace perrin::gpu {

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("the GPU failed: ") + cudaGetErrorString(status));
  }
}

std::unique_lock<std::recursive_mutex> exclude_captures() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

Stream::Stream(int card, Memory& memory, bool reproducible, bool urgent)
    : card_(card), reproducible_(reproducible), scratch_(memory) {
  check(cudaSetDevice(card));
  check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, urgent ? -1 : 0));
  check(cudaEventCreateWithFlags(&reached_, cudaEventDisableTiming));
}

Stream::~Stream() {
  for (cudaEvent_t event : events_) cudaEventDestroy(event);
  cudaEventDestroy(reached_);
  cudaStreamDestroy(stream_);
}

void Stream::follow(const Stream& other) {
  check(cudaEventRecord(other.reached_, other));
  check(cudaStreamWaitEvent(*this, other.reached_));
}

void Stream::lead(cudaStream_t other) const {
  check(cudaEventRecord(reached_, *this));
  check(cudaStreamWaitEvent(other, reached_));
}

void Stream::mark(int stage) {
  if (!enabled()) return;
  check(cudaSetDevice(card_));
  if (stages_.size() == events_.size()) check(cudaEventCreate(&events_.emplace_back()));
  check(cudaEventRecord(events_[stages_.size()], stream_));
  stages_.push_back(stage);
}

StageTimes Stream::take() {
  synchronize();
  StageTimes times;
  for (std::size_t i = 1; i < stages_.size(); ++i) {
    if (stages_[i] == kNoStage) continue;
    float ms = 0;
    check(cudaEventElapsedTime(&ms, events_[i - 1], events_[i]));
    times.ms[stages_[i]] += ms;
  }
  stages_.clear();
  return times;
}

}  // namespace perrin::gpu
