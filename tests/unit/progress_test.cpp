#include "app/cli/progress.hpp"

#include <gtest/gtest.h>

#include "app/run/pacer.hpp"

namespace perrin {
namespace {

TEST(Progress, DurationsUseTheirTwoLargestUnits) {
  EXPECT_EQ(format_duration(0.2), "0 s");
  EXPECT_EQ(format_duration(59.7), "1 min 00 s");
  EXPECT_EQ(format_duration(185), "3 min 05 s");
  EXPECT_EQ(format_duration(7830), "2 h 10 min");
  EXPECT_EQ(format_duration(76 * 3600), "3 d 04 h");
}

TEST(Progress, TimeLeftFollowsFromTheSpeedSoFar) {
  EXPECT_EQ(describe_progress(500, 2000, 30),
            "step 500/2000 (25%), 60.00 ms/step, 1 min 30 s left");
  EXPECT_EQ(describe_progress(2000, 2000, 4), "step 2000/2000 (100%), 2.00 ms/step, done in 4 s");
}

TEST(Progress, TheBarGivesWayToTheNumbers) {
  const std::string numbers = describe_progress(500, 2000, 30);
  EXPECT_EQ(progress_bar(0.25, numbers, 85), "[#####...............] " + numbers);
  EXPECT_EQ(progress_bar(0.25, numbers, 60), numbers);
}

std::uint64_t settled_chunk(Pacer& pacer, double seconds_per_step) {
  for (int i = 0; i < 30; ++i) {
    pacer.record(pacer.chunk(), static_cast<double>(pacer.chunk()) * seconds_per_step);
  }
  return pacer.chunk();
}

TEST(Pacer, ChunksFollowTheSpeedOfTheSteps) {
  Pacer pacer;
  EXPECT_NEAR(settled_chunk(pacer, 1e-5), Pacer::kChunkSeconds / 1e-5, 1);
  EXPECT_EQ(settled_chunk(pacer, 3), 1U);
}

TEST(Pacer, AChunkCutShortNeitherShrinksNorInflatesTheNext) {
  Pacer pacer;
  const std::uint64_t settled = settled_chunk(pacer, 1e-3);
  pacer.record(1, 0);
  EXPECT_EQ(pacer.chunk(), settled);
}

}  // namespace
}  // namespace perrin
