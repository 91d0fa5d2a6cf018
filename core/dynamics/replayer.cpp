#include "core/dynamics/replayer.hpp"

#include <algorithm>

namespace perrin {
namespace {

constexpr double kShareOfRecording = 0.01;  // of the time, at most
constexpr double kPieceMs = 10;             // the most that a halt can waste
constexpr double kPieceGrowth = 8;

}  // namespace

void Replayer::renew(std::uint64_t windows) {
  recording_.reset();
  allowed_ = device_records_ ? windows : 0;
}

std::uint64_t Replayer::replay(std::uint64_t step, std::uint64_t wanted, const QueueWindow& queue) {
  const std::uint64_t windows = std::min({wanted, allowed_, piece_});
  if (windows == 0) return 0;
  Stopwatch watch;
  if (!recording_) {
    recording_ = device_.record(step, window_, queue);
    device_records_ = recording_ != nullptr;
    if (!device_records_) return allowed_ = 0;
    ms_left_ = std::max(ms_between_, watch.lap() / kShareOfRecording);
  }

  const std::uint64_t taken = recording_->replay(windows);
  const double ms = watch.lap();
  ms_left_ -= ms;
  allowed_ = taken == windows && ms_left_ > 0 ? allowed_ - taken : 0;
  piece_ = static_cast<std::uint64_t>(std::clamp(kPieceMs / ms * static_cast<double>(windows), 1.0,
                                                 kPieceGrowth * static_cast<double>(piece_)));
  return taken;
}

}  // namespace perrin
