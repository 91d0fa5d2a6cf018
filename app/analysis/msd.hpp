#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "app/analysis/msd_level.hpp"

namespace perrin {

struct MsdPoint : Estimate {
  double time = 0;
};

/// The mean-square displacement of each type at lags from one step to half the run. Each doubling
/// of the run's length adds one level, and four snapshots to the memory.
class MeanSquareDisplacement {
 public:
  /// Of a larger system it follows a random sample, with equal room for each type.
  static constexpr std::size_t kMostFollowed = 1 << 17;
  /// A window's slope is taken from this many spacings to twice as many.
  static constexpr int kSpacingsInWindow = 4;

  /// Lags of `spacing` steps or more have origins all along the run; shorter ones have sparse ones.
  /// `steps` is at least 1. Each axis is multiplied by its scale.
  MeanSquareDisplacement(std::span<const int> type_of, std::size_t types, std::uint64_t steps,
                         std::uint64_t spacing, Vec3d scales = {1, 1, 1});

  /// The first step after `step` at which `observe` must be called. So it must at step 0.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const;
  void observe(std::uint64_t step, std::span<const Vec3d> positions);

  // What follows is for after the last step. Displacements are taken about `drifts`, by type.

  [[nodiscard]] std::vector<MsdPoint> curve(double dt, const Population& population,
                                            std::span<const Drift> drifts) const;

  /// The lags from `steps` to twice as many.
  struct Window {
    std::uint64_t steps = 0;
    double msd = 0;   ///< at its start
    Estimate growth;  ///< from its start to its end
  };

  /// Those that end within half the run. Each starts where the one before ends.
  [[nodiscard]] std::vector<Window> windows(const Population& population,
                                            std::span<const Drift> drifts) const;

  [[nodiscard]] Saved save() const;
  void restore(const Saved& saved);

 private:
  void make_levels();

  std::uint64_t steps_;
  std::uint64_t longest_lag_;
  std::uint64_t spacing_;
  std::uint64_t period_;  ///< of the sparse origins
  std::shared_ptr<const Snapshot> first_;
  Vec3d scales_;
  std::vector<std::vector<int>> followed_;  ///< by type
  std::vector<MsdLevel> levels_;            ///< by growing spacing
};

}  // namespace perrin
