#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "app/analysis/estimate.hpp"
#include "app/analysis/mean_velocity.hpp"
#include "app/analysis/population.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// The positions at one step, as [type][particle].
struct Snapshot {
  std::uint64_t step = 0;
  std::vector<std::vector<Vec3d>> positions;
};

using Snapshots = std::map<std::uint64_t, std::shared_ptr<const Snapshot>>;

/// The mean-square displacement at lags of 1, 2, ... `lags` times one spacing, over many origins.
/// A lag is counted in spacings here.
class MsdLevel {
 public:
  /// The mean displacement of a type's particles and their mean square, or sums of those.
  struct Moments {
    Vec3d mean{};
    double square = 0;
  };
  using Table = std::vector<Moments>;  ///< [lag - 1][type]

  struct Block {
    std::uint64_t samples = 0;
    Table sums;
    Table last;  ///< of the intervals that end with the block
  };

  /// Origins are `period` steps apart. That is the spacing, or for a single lag a multiple of it.
  MsdLevel(std::uint64_t spacing, int lags, std::uint64_t period);

  [[nodiscard]] std::uint64_t spacing() const { return spacing_; }
  [[nodiscard]] int lags() const { return lags_; }

  /// The first step after `step` whose positions it needs.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const;
  /// Ignores a step that it does not need. Step 0 is needed.
  void observe(const std::shared_ptr<const Snapshot>& now);

  /// MSD(longer) - MSD(shorter), about the drifts, which are by type. `shorter` may be 0.
  [[nodiscard]] Estimate growth(int shorter, int longer, const Population& population,
                                std::span<const Drift> drifts) const;

  /// Levels share their origins, which go into `snapshots` to be saved once.
  [[nodiscard]] Saved save(Snapshots& snapshots) const;
  void restore(const Saved& saved, const Snapshots& snapshots);

 private:
  [[nodiscard]] Table measure(const Snapshot& now) const;
  void record(Table sample);

  std::uint64_t spacing_;
  int lags_;
  std::uint64_t period_;
  std::deque<std::shared_ptr<const Snapshot>> origins_;  ///< the latest first
  /// The first block has the `lags - 1` samples that come too early for the longest lag.
  std::vector<Block> blocks_;
  std::uint64_t samples_in_block_ = 1;
};

}  // namespace perrin
