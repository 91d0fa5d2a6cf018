#include "validation/statistics.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "core/ewald/exact_sum.hpp"
#include "validation/known_answers.hpp"
#include "validation/msd_probe.hpp"

namespace perrin::validation {
namespace {

TEST(StudentQuantile, MatchesClosedFormsAndTables) {
  EXPECT_NEAR(student_quantile(1e-4, 1), 1 / std::tan(std::numbers::pi / 2 * 1e-4), 1e-3);
  EXPECT_NEAR(student_quantile(0.05, 2), std::sqrt(2 / (0.05 * 1.95) - 2), 1e-8);
  EXPECT_NEAR(student_quantile(0.001, 10), 4.587, 1e-3);
  EXPECT_NEAR(student_quantile(0.001, 30), 3.646, 1e-3);
  EXPECT_NEAR(std::erfc(student_quantile(1e-4, HUGE_VAL) / std::sqrt(2)), 1e-4, 1e-6);
}

/// How often `trial` lands further from zero than the quantile of 5% allows.
template <class Trial>
double false_alarms(Trial trial) {
  constexpr int kTrials = 2000;
  int alarms = 0;
  for (int i = 0; i < kTrials; ++i) {
    const Measurement gap = trial();
    if (!(std::abs(gap.value) <= student_quantile(0.05, gap.freedom) * gap.error)) ++alarms;
  }
  return static_cast<double>(alarms) / kTrials;
}

class Bands : public testing::Test {
 protected:
  /// Each sample keeps the share `memory` of the one before.
  std::vector<double> series(int length, double size, double memory = 0) {
    std::vector<double> samples(length);
    double last = 0;
    for (double& sample : samples) sample = last = memory * last + size * normal(random);
    return samples;
  }

  static constexpr double kScatter = 0.015;  // three standard errors of the share
  std::mt19937_64 random{1};
  std::normal_distribution<double> normal;
};

TEST_F(Bands, AllowForFewSamples) {
  EXPECT_NEAR(false_alarms([&] { return mean_of(series(4, 1)); }), 0.05, kScatter);
}

TEST_F(Bands, AllowForCorrelationInTime) {
  EXPECT_NEAR(false_alarms([&] { return mean_of(series(6400, 1, 0.7)); }), 0.05, kScatter);
}

TEST_F(Bands, HoldForAnExtrapolationOfUnequalErrors) {
  const auto intercept = [&] {
    const std::array y{Measurement::exact(3) + mean_of(series(8, 3)),
                       Measurement::exact(6) + mean_of(series(8, 1)),
                       Measurement::exact(12) + mean_of(series(8, 0.5))};
    return fit_line(std::array{1.0, 2.0, 4.0}, y).intercept;
  };
  EXPECT_NEAR(false_alarms(intercept), 0.05, kScatter);
}

TEST_F(Bands, HoldForARatio) {
  const auto ratio = [&] {
    return (Measurement::exact(60) + mean_of(series(8, 2))) /
               (Measurement::exact(20) + mean_of(series(8, 1))) -
           Measurement::exact(3);
  };
  EXPECT_NEAR(false_alarms(ratio), 0.05, kScatter);
}

TEST_F(Bands, HoldForTheSlopeOfAShortRandomWalk) {
  const auto slope = [&] {
    constexpr Slope kSlope{5, 10};
    MsdProbe probe(1, {kSlope});
    Samples samples;
    std::vector<Vec3d> positions(40);
    for (int frame = 0; frame < 26; ++frame) {
      for (Vec3d& position : positions) {
        position += {normal(random), normal(random), normal(random)};
      }
      probe({positions}, samples);
    }
    return mean_of(samples[kSlope.name()]) - Measurement::exact(0.5);
  };
  EXPECT_NEAR(false_alarms(slope), 0.05, kScatter);
}

TEST(MsdProbe, GivesTheSlopeOfAKnownCurve) {
  constexpr Slope kSlope{1, 2};
  MsdProbe probe(0.5, {kSlope});
  Samples samples;
  for (int frame = 0; frame < 8; ++frame) probe({std::array{Vec3d{1.5 * frame, 0, 0}}}, samples);
  // At a speed of 3 the MSD is 9 t^2.
  EXPECT_EQ(samples[kSlope.name()], std::vector(4, (36 - 9) / 6.0));
}

TEST(Check, FailsWithoutAMeasurementOrItsError) {
  EXPECT_FALSE((Check{"", mean_of({}), Measurement::exact(1), 1, ""}.passed()));
  EXPECT_FALSE((Check{"", mean_of(std::array{1.0}), Measurement::exact(1), 1, ""}.passed()));
}

TEST(Check, AllowsAtMostTwoPercentOfBias) {
  Findings findings;
  findings.check("inside", Measurement::exact(-50.9), -50, 10, "");
  findings.check("outside", Measurement::exact(-51.1), -50, 10, "");
  EXPECT_TRUE(findings.checks[0].passed());
  EXPECT_FALSE(findings.checks[1].passed());
}

/// The velocity of the first sphere when `force` acts on the last.
Vec3d response(const Box& box, const std::vector<Vec3d>& positions, Vec3d force) {
  std::vector<Vec3d> forces(positions.size());
  forces.back() = force;
  return exact_velocities(box, 1, positions, forces, std::array{0}).front();
}

TEST(KnownAnswers, MagicBoxMatchesTheDirectSum) {
  const Vec3d u = response(Box::with_edges({6, 6, 6 * kMagicAspect}), {{}}, {1, 1, 1});
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_NEAR(u[axis], mobility_in_magic_box(6).at(axis), 1e-8);
  }
}

TEST(KnownAnswers, PairMobilityIsTheDirectSumAveragedOverDirections) {
  constexpr int kDirections = 200;
  for (const double r : {1.2, 3.0, 7.5}) {
    PairMobility mean{};
    for (int i = 0; i < kDirections; ++i) {
      const double z = (2 * i + 1.0) / kDirections - 1;
      const double turn = i * 2 * std::numbers::pi / std::numbers::phi;
      const Vec3d east{-std::sin(turn), std::cos(turn), 0};
      const Vec3d line = std::sqrt(1 - z * z) * Vec3d{east.y, -east.x, 0} + Vec3d{0, 0, z};
      const auto mobility = [&](Vec3d direction) {
        return dot(direction, response(Box::cube(16), {{}, r * line}, direction)) / kDirections;
      };
      mean.along += mobility(line);
      mean.across += (mobility(east) + mobility(cross(line, east))) / 2;
    }
    EXPECT_NEAR(mean.along, mean_pair_mobility(r, 16).along, 2e-5) << r;
    EXPECT_NEAR(mean.across, mean_pair_mobility(r, 16).across, 2e-5) << r;
  }
}

}  // namespace
}  // namespace perrin::validation
