#include "app/analysis/msd.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <memory>
#include <random>

namespace perrin {
namespace {

constexpr int kLags = 2 * MeanSquareDisplacement::kSpacingsInWindow;

/// Short lags share their origins, and each origin costs about ten copies of the positions. So
/// there are few of them, and far enough apart to hide that cost behind the fastest steps.
constexpr std::uint64_t kMostSparseOrigins = 256;
constexpr std::uint64_t kShortestPeriod = 256;
constexpr std::uint64_t kShortestPeriodOfLargeSystem = 1024;
constexpr std::size_t kLargeSystem = 16384;  // particles

std::vector<std::vector<int>> choose_followed(std::span<const int> type_of, std::size_t types) {
  std::vector<std::vector<int>> members(types);
  for (int i = 0; i < static_cast<int>(type_of.size()); ++i) members[type_of[i]].push_back(i);
  if (type_of.size() <= MeanSquareDisplacement::kMostFollowed) return members;

  // Not the first ones, nor every n-th: the input may be ordered by place or by molecule.
  const std::size_t room = std::max<std::size_t>(1, MeanSquareDisplacement::kMostFollowed / types);
  std::mt19937 random;
  std::vector<std::vector<int>> chosen(types);
  for (std::size_t type = 0; type < types; ++type) {
    std::sample(members[type].begin(), members[type].end(), std::back_inserter(chosen[type]), room,
                random);
  }
  return chosen;
}

}  // namespace

MeanSquareDisplacement::MeanSquareDisplacement(std::span<const int> type_of, std::size_t types,
                                               std::uint64_t steps, std::uint64_t spacing,
                                               Vec3d scales)
    : steps_(steps),
      longest_lag_(std::max<std::uint64_t>(1, steps / 2)),
      spacing_(spacing),
      period_(type_of.size() > kLargeSystem ? kShortestPeriodOfLargeSystem : kShortestPeriod),
      scales_(scales),
      followed_(choose_followed(type_of, types)) {
  while (steps / period_ > kMostSparseOrigins) period_ *= 2;
  make_levels();
}

/// The longest few are of use only if the run is made longer.
void MeanSquareDisplacement::make_levels() {
  levels_.clear();
  for (std::uint64_t lag = 1; lag < spacing_ && lag <= steps_; lag *= 2) {
    levels_.emplace_back(lag, 1, std::max(lag, period_));
  }
  for (std::uint64_t spacing = spacing_; spacing <= steps_; spacing *= 2) {
    levels_.emplace_back(spacing, kLags, spacing);
  }
}

std::uint64_t MeanSquareDisplacement::next_stop(std::uint64_t step) const {
  std::uint64_t next = std::numeric_limits<std::uint64_t>::max();
  for (const MsdLevel& level : levels_) next = std::min(next, level.next_stop(step));
  return next;
}

void MeanSquareDisplacement::observe(std::uint64_t step, std::span<const Vec3d> positions) {
  const auto snapshot = std::make_shared<Snapshot>();
  snapshot->step = step;
  for (const std::vector<int>& particles : followed_) {
    std::ranges::transform(particles, snapshot->positions.emplace_back(particles.size()).begin(),
                           [&](int particle) {
                             const auto [x, y, z] = positions[particle];
                             return Vec3d{scales_.x * x, scales_.y * y, scales_.z * z};
                           });
  }
  if (step == 0) first_ = snapshot;
  for (MsdLevel& level : levels_) level.observe(snapshot);
}

std::vector<MsdPoint> MeanSquareDisplacement::curve(double dt, const Population& population,
                                                    std::span<const Drift> drifts) const {
  std::vector<MsdPoint> points;
  std::uint64_t reached = 0;
  for (const MsdLevel& level : levels_) {
    for (int lag = 1; lag <= level.lags(); ++lag) {
      if (level.spacing() > longest_lag_ / lag) break;
      const std::uint64_t steps = level.spacing() * lag;
      if (steps <= reached) continue;
      reached = steps;
      points.push_back({level.growth(0, lag, population, drifts), static_cast<double>(steps) * dt});
      // Drift alone leaves only rounding, of either sign.
      points.back().value = std::max(0.0, points.back().value);
    }
  }
  return points;
}

std::vector<MeanSquareDisplacement::Window> MeanSquareDisplacement::windows(
    const Population& population, std::span<const Drift> drifts) const {
  std::vector<Window> found;
  for (const MsdLevel& level : levels_) {
    if (level.lags() < kLags || level.spacing() > longest_lag_ / kLags) continue;
    found.push_back({level.spacing() * kSpacingsInWindow,
                     level.growth(0, kSpacingsInWindow, population, drifts).value,
                     level.growth(kSpacingsInWindow, kLags, population, drifts)});
  }
  return found;
}

}  // namespace perrin
