#include "app/analysis/step_variance.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

namespace perrin {
namespace {

const std::vector<int> kTypeZero{0};

/// Particles of one type that drift, with a variance of 3 a step of which a part is common to all.
struct BlockedWalk {
  int particles = 1;
  double common_part = 0;
  Vec3d drift{};
  int blocks = 1;
  int steps_in_block = 1;

  Estimate estimate(std::mt19937& random) const {
    std::normal_distribution<double> normal;
    const auto draw = [&] { return Vec3d{normal(random), normal(random), normal(random)}; };
    StepVariance variance({static_cast<std::size_t>(particles)});
    DisplacementSums sums;
    for (int step = 1; step <= blocks * steps_in_block; ++step) {
      const Vec3d common = drift + std::sqrt(common_part) * draw();
      for (int i = 0; i < particles; ++i) {
        const Vec3d move = common + std::sqrt(1 - common_part) * draw();
        sums.displacement += move;
        sums.squared += dot(move, move);
      }
      if (step % steps_in_block == 0) variance.end_block(step, {sums});
    }
    return variance.estimate(kTypeZero);
  }

  [[nodiscard]] double mean_of_many_estimates() const {
    constexpr int kRepeats = 20000;
    std::mt19937 random(1);
    double sum = 0;
    for (int repeat = 0; repeat < kRepeats; ++repeat) sum += estimate(random).value;
    return sum / kRepeats;
  }
};

// Subtracting the square of the mean would give 2.25.
TEST(StepVariance, IsUnbiasedForOneSettlingParticleAndFourSteps) {
  const BlockedWalk walk{.drift = {0, 0, -5}, .blocks = 4};
  EXPECT_NEAR(walk.mean_of_many_estimates(), 3, 0.04);
}

// Bessel's correction over all samples would give 2.54.
TEST(StepVariance, IsUnbiasedForParticlesThatMoveTogether) {
  const BlockedWalk walk{.particles = 5, .common_part = 0.8, .drift = {1, 0, 0}, .blocks = 4};
  EXPECT_NEAR(walk.mean_of_many_estimates(), 3, 0.04);
}

TEST(StepVariance, TakesTheDriftOfASingleStepFromItsParticles) {
  const BlockedWalk walk{.particles = 4, .drift = {0, 3, 0}};
  EXPECT_NEAR(walk.mean_of_many_estimates(), 3, 0.04);
}

TEST(StepVariance, ErrorCoversTheTruthTwoTimesInThree) {
  const BlockedWalk walk{
      .particles = 4, .common_part = 0.8, .drift = {2, 0, 0}, .blocks = 50, .steps_in_block = 2};
  std::mt19937 random(2);
  int covered = 0;
  for (int repeat = 0; repeat < 1000; ++repeat) {
    const Estimate estimate = walk.estimate(random);
    if (std::abs(estimate.value - 3) < estimate.error.value()) ++covered;
  }
  EXPECT_NEAR(covered, 678, 50);
}

TEST(StepVariance, GivesNoErrorForFewerThanThreeBlocks) {
  std::mt19937 random(3);
  EXPECT_TRUE(std::isfinite(BlockedWalk{.blocks = 1}.estimate(random).value));
  EXPECT_FALSE(BlockedWalk{.blocks = 2}.estimate(random).error);
  EXPECT_TRUE(BlockedWalk{.blocks = 3}.estimate(random).error);
}

TEST(StepVariance, WeighsTypesByTheirCountsAndTakesOutEachOnesDrift) {
  // One particle drifts by 2 a step, three spread without drifting, and a third type is empty.
  StepVariance variance({1, 3, 0});
  for (const int step : {2, 4, 5}) {
    variance.end_block(step, {{{2.0 * step, 0, 0}, 4.0 * step}, {{0, 0, 0}, 24.0 * step}, {}});
  }
  EXPECT_DOUBLE_EQ(variance.estimate(kTypeZero).value, 0);
  EXPECT_DOUBLE_EQ(variance.estimate(std::vector{1}).value, 8);
  EXPECT_DOUBLE_EQ(variance.estimate(std::vector{0, 1, 2}).value, 6);
}

}  // namespace
}  // namespace perrin
