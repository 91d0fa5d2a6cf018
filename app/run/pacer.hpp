#pragma once

#include <algorithm>
#include <cstdint>

namespace perrin {

/// Chooses how many steps to take at once: few enough that the progress display stays live, and
/// enough that stopping the device between chunks costs nothing.
class Pacer {
 public:
  static constexpr double kChunkSeconds = 0.1;

  [[nodiscard]] std::uint64_t chunk() const { return chunk_; }

  /// Learns from a chunk, which may have been cut short to stop at a frame.
  void record(std::uint64_t steps, double seconds) {
    const double fitting = static_cast<double>(steps) * kChunkSeconds / seconds;
    // Growth is limited, since the cheap steps inside a window say little about the next window.
    const auto limit = static_cast<double>(std::max(chunk_, 2 * steps));
    chunk_ = static_cast<std::uint64_t>(std::clamp(fitting, 1.0, limit));
  }

 private:
  std::uint64_t chunk_ = 1;
};

}  // namespace perrin
