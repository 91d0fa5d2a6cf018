#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "core/device/memory.hpp"
#include "core/device/stage_clock.hpp"

namespace perrin::gpu {

/// Throws unless `status` is success.
void check(cudaError_t status);

/// Held while a graph is captured, and by calls that may wait for the whole card, which would
/// break another thread's capture.
[[nodiscard]] std::unique_lock<std::recursive_mutex> exclude_captures();

/// A queue of GPU work, which can time its stages with events.
class Stream final : public StageClock {
 public:
  /// An urgent stream's kernels go ahead of those that other streams have queued.
  Stream(int card, Memory& memory, bool reproducible, bool urgent = false);
  ~Stream() override;

  /// Also makes the stream's card the current one, as whatever is queued on it needs.
  operator cudaStream_t() const {
    cudaSetDevice(card_);
    return stream_;
  }

  /// What this stream is given next waits for all that `other` has been given so far.
  void follow(const Stream& other);
  /// The other way.
  void lead(cudaStream_t other) const;
  /// Follows it, and starts the clock there.
  void start_after(const Stream& other) {
    follow(other);
    start();
  }
  void synchronize() const { check(cudaStreamSynchronize(*this)); }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, Arguments&&... arguments) {
    kernel<<<blocks, threads, 0, static_cast<cudaStream_t>(*this)>>>(
        std::forward<Arguments>(arguments)...);
    check(cudaGetLastError());
  }

  template <class T>
  void zero(T* data, std::size_t count) {
    check(cudaMemsetAsync(data, 0, count * sizeof(T), *this));
  }

  /// Whether its kernels must give the same bits every time. See Adder.
  [[nodiscard]] bool reproducible() const { return reproducible_; }
  /// Valid until the next call.
  unsigned long long* zeroed_scratch(std::size_t count) {
    scratch_.reserve(count);
    zero(scratch_.data(), count);
    return scratch_.data();
  }

  void start() override { mark(kNoStage); }
  void finished(Stage stage) override { mark(static_cast<int>(stage)); }
  StageTimes take() override;

 private:
  static constexpr int kNoStage = -1;
  void mark(int stage);

  int card_;
  bool reproducible_;
  Buffer<unsigned long long> scratch_;
  cudaStream_t stream_{};
  cudaEvent_t reached_{};
  std::vector<cudaEvent_t> events_;
  std::vector<int> stages_;  ///< what ended at each event in use
};

/// How far a recording has been replayed.
struct Replay {
  std::uint64_t steps;
  bool halted;  ///< nothing moves any more
};

/// What a card's terms share.
struct Context {
  int card;
  Memory& memory;
  Memory& staging;
  Stream& main;
  Replay* replay = nullptr;  ///< on the card; null unless the work is being recorded

  [[nodiscard]] Stream new_stream() const { return {card, memory, main.reproducible()}; }
};

/// Waits for the copy.
template <class T>
Buffer<T> upload(Context& context, std::span<const T> values) {
  Buffer<T> buffer(context.memory, values.size());
  if (values.empty()) return buffer;
  check(cudaMemcpyAsync(buffer.data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice,
                        context.main));
  context.main.synchronize();
  return buffer;
}

inline constexpr int kThreads = 256;

inline unsigned blocks_for(std::size_t count, int threads = kThreads) {
  return static_cast<unsigned>((count + threads - 1) / threads);
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace perrin::gpu
