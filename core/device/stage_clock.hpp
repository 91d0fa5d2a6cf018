#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string_view>
#include <utility>

namespace perrin {

enum class Stage {
  kSearch,       ///< sorting into cells, finding pairs and, on the CPU, their coefficients
  kNearProduct,  ///< the sparse product itself
  kNearVectors,  ///< reordering, random numbers and Lanczos' vector work
  kTransfer,     ///< copies between the devices, and the CPU's time to queue the GPU's work
  kBinning,      ///< sorting by mesh tile, and stored weights
  kSpread,
  kFft,
  kMultiplier,
  kGather
};

inline constexpr int kStageCount = 9;
inline constexpr std::array<std::string_view, kStageCount> kStageNames = {
    "search", "near_product", "near_vectors", "transfer", "binning",
    "spread", "fft",          "multiplier",   "gather"};

/// Milliseconds by stage.
struct StageTimes {
  std::array<double, kStageCount> ms{};

  double& operator[](Stage stage) { return ms[static_cast<std::size_t>(stage)]; }
  double operator[](Stage stage) const { return ms[static_cast<std::size_t>(stage)]; }

  StageTimes& operator+=(const StageTimes& other) {
    for (int i = 0; i < kStageCount; ++i) ms[i] += other.ms[i];
    return *this;
  }

  [[nodiscard]] double near_ms() const { return ms[0] + ms[1] + ms[2] + ms[3]; }
  [[nodiscard]] double wave_ms() const { return ms[4] + ms[5] + ms[6] + ms[7] + ms[8]; }
};

class Stopwatch {
 public:
  /// The milliseconds since construction or the last lap.
  double lap() {
    const auto before = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double, std::milli>(start_ - before).count();
  }
  /// The same, without starting a lap.
  [[nodiscard]] double elapsed() const { return Stopwatch(*this).lap(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Times work where it runs. Marks cost a little on a GPU, so they count only when asked for.
class StageClock {
 public:
  StageClock() = default;
  StageClock(const StageClock&) = delete;
  StageClock& operator=(const StageClock&) = delete;
  virtual ~StageClock() = default;

  virtual void enable(bool on) { enabled_ = on; }
  [[nodiscard]] bool enabled() const { return enabled_; }

  virtual void start() = 0;
  /// Books the time since the last mark to `stage`.
  virtual void finished(Stage stage) = 0;
  /// Waits for the timed work, and empties the account.
  virtual StageTimes take() = 0;

 private:
  bool enabled_ = false;
};

class HostClock final : public StageClock {
 public:
  void start() override { watch_.lap(); }
  void finished(Stage stage) override {
    if (enabled()) times_[stage] += watch_.lap();
  }
  StageTimes take() override { return std::exchange(times_, {}); }

 private:
  Stopwatch watch_;
  StageTimes times_;
};

}  // namespace perrin
