#include "app/analysis/msd.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

namespace perrin {
namespace {

using Path = std::vector<std::vector<Vec3d>>;  // [step][particle]

const Population kFirstType{{0, 1}};
const std::vector<Drift> kNoDrift(1);

/// Particles whose mean-square displacement grows by 3 a step. A part of that is common to all, and
/// each also rattles in a cage, which adds a constant.
struct Walk {
  int particles = 1;
  int steps = 1;
  double common_part = 0;
  double cage = 0;
  Vec3d drift{};

  Path path(std::mt19937& random) const {
    std::normal_distribution<double> normal;
    const auto draw = [&] { return Vec3d{normal(random), normal(random), normal(random)}; };
    std::vector<Vec3d> centres(particles);
    Path path(steps + 1);
    for (std::vector<Vec3d>& frame : path) {
      const Vec3d common = drift + std::sqrt(common_part) * draw();
      for (Vec3d& centre : centres) {
        centre += common + std::sqrt(1 - common_part) * draw();
        frame.push_back(cage > 0 ? centre + cage * draw() : centre);
      }
    }
    return path;
  }
};

MeanSquareDisplacement follow(const Path& path, std::uint64_t spacing,
                              std::vector<int> type_of = {}) {
  type_of.resize(path[0].size());
  MeanSquareDisplacement msd(type_of, std::ranges::max(type_of) + 1, path.size() - 1, spacing);
  for (std::uint64_t step = 0; step < path.size(); step = msd.next_stop(step)) {
    msd.observe(step, path[step]);
  }
  return msd;
}

std::vector<Drift> drift_of_first_particle(const Path& path) {
  MeanVelocity velocity(1, path.size() - 1);
  for (std::uint64_t step = 0; step + 1 < path.size();) {
    step = velocity.next_stop(step);
    velocity.end_block(step, {path[step][0] - path[0][0]});
  }
  return velocity.drifts();
}

double direct_msd(const Path& path, std::size_t lag, std::size_t period) {
  double sum = 0;
  double count = 0;
  for (std::size_t origin = 0; origin + lag < path.size(); origin += period) {
    for (std::size_t i = 0; i < path[0].size(); ++i, ++count) {
      sum += std::pow(norm(path[origin + lag][i] - path[origin][i]), 2);
    }
  }
  return sum / count;
}

/// Of 1000 walks, in how many the first window's slope is within its error of the truth.
int covered(const Walk& walk) {
  std::mt19937 random(1);
  int count = 0;
  for (int repeat = 0; repeat < 1000; ++repeat) {
    const Estimate growth = follow(walk.path(random), 1).windows(kFirstType, kNoDrift)[0].growth;
    if (std::abs(growth.value - 4 * 3) < growth.error.value()) ++count;
  }
  return count;
}

TEST(Msd, IsTheMeanOverItsOrigins) {
  std::mt19937 random(1);
  const Path path = Walk{.particles = 3, .steps = 1000}.path(random);
  const std::vector<MsdPoint> curve = follow(path, 5).curve(0.5, kFirstType, kNoDrift);

  struct Lag {
    std::size_t steps, period;
  };
  std::vector<Lag> lags{{1, 256}, {2, 256}, {4, 256}, {5, 5}, {10, 5}, {15, 5}, {20, 5}};
  for (std::size_t spacing = 5; spacing <= 80; spacing *= 2) {
    for (std::size_t lag = 5; lag <= 8 && lag * spacing <= 500; ++lag) {
      lags.push_back({lag * spacing, spacing});
    }
  }
  ASSERT_EQ(curve.size(), lags.size());
  for (std::size_t i = 0; i < lags.size(); ++i) {
    EXPECT_EQ(curve[i].time, 0.5 * lags[i].steps);
    EXPECT_NEAR(curve[i].value, direct_msd(path, lags[i].steps, lags[i].period), 1e-9);
  }
}

TEST(Msd, HasAPointForASingleStep) {
  const auto curve = follow({{{0, 0, 0}}, {{1, 2, 2}}}, 100).curve(1, kFirstType, kNoDrift);
  ASSERT_EQ(curve.size(), 1);
  EXPECT_EQ(curve[0].value, 9);
  EXPECT_FALSE(curve[0].error);
}

// Treating these particles as independent would give an error 2.3 times too small. The allowance
// is three standard deviations of the count.
TEST(Msd, SlopesErrorCoversTheTruthTwoTimesInThree) {
  EXPECT_NEAR(covered({.particles = 8, .steps = 200, .common_part = 0.8, .cage = 0.3}), 680, 45);
}

TEST(Msd, SlopesErrorErrsOnTheSafeSideInTheShortestRun) {
  const int count = covered({.particles = 30, .steps = 16, .common_part = 0.2, .cage = 0.3});
  EXPECT_GT(count, 650);
  EXPECT_LT(count, 800);
}

// Subtracting the measured drift and no more would give 3 (1 - 12 / 32).
TEST(Msd, SlopeIsUnbiasedForOneSettlingParticle) {
  std::mt19937 random(2);
  double mean = 0;
  for (int repeat = 0; repeat < 10000; ++repeat) {
    const Path path = Walk{.steps = 32, .drift = {0, 0, -50}}.path(random);
    const auto windows = follow(path, 1).windows(kFirstType, drift_of_first_particle(path));
    mean += windows[0].growth.value / 4 / 10000;
  }
  EXPECT_NEAR(mean, 3, 0.06);
}

TEST(Msd, SamplesALargeSystemFairlyAndKeepsARareTypeWhole) {
  constexpr int kParticles = 3 * MeanSquareDisplacement::kMostFollowed;
  Path path(2, std::vector<Vec3d>(kParticles));
  std::vector<int> type_of(kParticles);
  // Every other particle of the second half moves.
  for (int i = kParticles / 2; i < kParticles; i += 2) path[1][i].x = 2;
  for (const int i : {5, 7, 9}) {
    type_of[i] = 1;
    path[1][i].y = i;
  }
  const MeanSquareDisplacement msd = follow(path, 1, type_of);
  const std::vector<Drift> none(2);
  EXPECT_NEAR(msd.curve(1, {{0, 1}}, none)[0].value, 1, 0.03);
  EXPECT_DOUBLE_EQ(msd.curve(1, {{1, 1}}, none)[0].value, (25 + 49 + 81) / 3.0);
}

TEST(Msd, StopsRarely) {
  for (const std::uint64_t steps : {2000, 100000}) {
    const MeanSquareDisplacement msd(std::vector<int>(10), 1, steps, 1250);
    std::uint64_t stops = 0;
    for (std::uint64_t step = 0; step <= steps; step = msd.next_stop(step)) ++stops;
    EXPECT_LT(stops, steps / 25);
  }
}

TEST(MsdLevel, HoldsNoMoreSnapshotsThanLags) {
  MsdLevel level(1, 8, 1);
  std::vector<std::weak_ptr<const Snapshot>> given;
  for (std::uint64_t step = 0; step < 500; ++step) {
    const auto snapshot = std::make_shared<const Snapshot>(Snapshot{step, {{{0, 0, 0}}}});
    level.observe(snapshot);
    given.push_back(snapshot);
  }
  EXPECT_EQ(std::ranges::count(given, false, &std::weak_ptr<const Snapshot>::expired), 8);
}

TEST(MeanVelocity, WeighsTypesAndTakesItsErrorFromBlocksOfTime) {
  MeanVelocity velocity(2, 160);
  // The first type moves 10 and 30 in turn in blocks of 10 steps; the second stays.
  double z = 0;
  for (std::uint64_t step = 0; step < 160;) {
    step = velocity.next_stop(step);
    z += step % 20 == 0 ? 30 : 10;
    velocity.end_block(step, {{0, 0, z}, {}});
  }
  const Estimate mean = velocity.per_step({{0, 0.25}, {1, 0.75}})[2];
  EXPECT_DOUBLE_EQ(mean.value, 0.5);
  EXPECT_DOUBLE_EQ(mean.error.value(), 0.25 / std::sqrt(15));
  EXPECT_EQ(mean.blocks, 16);
}

}  // namespace
}  // namespace perrin
