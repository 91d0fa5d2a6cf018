#include "core/balance/balancer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace perrin {
namespace {

constexpr int kPlans = 40;
constexpr BalancerRules kHybrid{.overlapping = true, .budget_ms = 1e4};

/// Plan i has a cutoff that grows with i. The near half's work goes as its cube, and the mesh's as
/// the inverse of that. The cost model believes in a machine with both slownesses one.
struct SyntheticMachine {
  double cpu_slowness = 1;
  double card_slowness = 1;
  bool overlapping = true;
  int costlier_from = kPlans;  ///< as where the noise takes more products

  [[nodiscard]] PhaseTimes times(int plan) const {
    const double volume = std::pow(1.03, 3 * (plan - kPlans / 2));
    const double near = cpu_slowness * (0.2 + volume) * (plan < costlier_from ? 1 : 3);
    const double wave = card_slowness * (0.2 + 1 / volume);
    return {near, wave, overlapping ? std::max(near, wave) : near + wave};
  }

  [[nodiscard]] double least_ms() const {
    double least = HUGE_VAL;
    for (int plan = 0; plan < kPlans; ++plan) least = std::min(least, times(plan).wall_ms);
    return least;
  }
};

std::vector<Option> believed_options(bool overlapping = true) {
  std::vector<Option> options(kPlans);
  for (int plan = 0; plan < kPlans; ++plan) {
    options[plan].predicted = SyntheticMachine{.overlapping = overlapping}.times(plan);
  }
  return options;
}

/// Runs a balancer on a machine, through a clock that may scatter and stall.
struct Bench {
  Balancer balancer{believed_options(), kHybrid};
  double scatter = 0;
  double stall_chance = 0;
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): tests must repeat

  double disturbed(double ms) {
    const bool stalls = std::bernoulli_distribution(stall_chance)(random);
    return ms * std::exp(scatter * std::normal_distribution<>()(random)) * (stalls ? 8 : 1);
  }

  /// Returns how often the plan changed.
  int run(const SyntheticMachine& machine, int uses) {
    int changes = 0;
    for (int use = 0; use < uses; ++use) {
      const int plan = balancer.current();
      const double near = disturbed(machine.times(plan).near_ms);
      const double wave = disturbed(machine.times(plan).wave_ms);
      balancer.observe({near, wave, machine.overlapping ? std::max(near, wave) : near + wave});
      changes += balancer.current() != plan ? 1 : 0;
    }
    return changes;
  }

  void expect_balanced_on(const SyntheticMachine& machine) const {
    ASSERT_TRUE(balancer.settled());
    const PhaseTimes times = machine.times(balancer.current());
    EXPECT_NEAR(times.near_ms / times.wave_ms, 1, 0.1);
    EXPECT_LE(times.wall_ms, 1.02 * machine.least_ms());
  }
};

TEST(Balancer, StartsFromTheCostModelsChoice) { EXPECT_EQ(Bench().balancer.current(), kPlans / 2); }

TEST(Balancer, MovesWorkToTheCpuIfTheCardIsSlow) {
  Bench bench;
  const SyntheticMachine machine{.card_slowness = 6};
  bench.run(machine, 100);
  bench.expect_balanced_on(machine);
  EXPECT_GT(bench.balancer.current(), kPlans / 2 + 10);
}

TEST(Balancer, MovesWorkToTheCardIfTheCpuIsSlow) {
  Bench bench;
  const SyntheticMachine machine{.cpu_slowness = 5};
  bench.run(machine, 100);
  bench.expect_balanced_on(machine);
  EXPECT_LT(bench.balancer.current(), kPlans / 2 - 10);
}

TEST(Balancer, TakesTheShortestCutoffIfTheDevicesCannotMeet) {
  Bench bench;
  bench.run({.cpu_slowness = 100}, 100);
  EXPECT_TRUE(bench.balancer.settled());
  EXPECT_EQ(bench.balancer.current(), 0);
}

TEST(Balancer, LearnsOfAJumpInCostThatTheModelLacks) {
  const SyntheticMachine machine{.card_slowness = 6, .costlier_from = kPlans / 2 + 4};
  Bench bench;
  EXPECT_LE(bench.run(machine, 200), 10);
  EXPECT_LE(machine.times(bench.balancer.current()).wall_ms, 1.02 * machine.least_ms());
}

/// A block of 16 columns for a million spheres, as timed on an H100 with 16 cores. cuFFT is slow on
/// the mesh of 294, and from a cutoff of 3.17 the noise takes a second product.
struct RecordedBlock {
  int mesh, order;
  double predicted_near, near, wave;
};

constexpr std::array<RecordedBlock, 14> kRecorded{{{320, 6, 40.2, 19.0, 32.7},
                                                   {300, 6, 42.9, 20.3, 28.7},
                                                   {294, 6, 44.6, 22.4, 45.1},
                                                   {288, 6, 46.2, 22.7, 24.5},
                                                   {280, 6, 48.5, 32.6, 24.2},
                                                   {270, 6, 51.5, 35.8, 20.6},
                                                   {256, 6, 56.5, 39.2, 16.9},
                                                   {250, 6, 59.0, 41.2, 18.8},
                                                   {294, 8, 40.2, 19.3, 52.6},
                                                   {288, 8, 40.3, 18.8, 32.2},
                                                   {280, 8, 41.6, 19.5, 32.3},
                                                   {270, 8, 43.8, 20.9, 28.5},
                                                   {256, 8, 47.9, 22.8, 24.9},
                                                   {250, 8, 49.8, 34.4, 25.9}}};

/// The time of the plan that is settled on. The CPU is slower by one factor in each trial, and the
/// budget ends after the last.
double recorded_block_ms(const std::vector<double>& slowness) {
  std::vector<Option> options;
  for (const RecordedBlock& plan : kRecorded) {
    const double wave = 7.2e-7 * std::pow(plan.mesh, 3) + (plan.order == 6 ? 7 : 14);
    options.push_back({{plan.predicted_near, wave, std::max(plan.predicted_near, wave)}, {}});
  }
  Balancer balancer(options, kHybrid);
  const auto times = [&](double cpu_slowness) {
    const RecordedBlock& plan = kRecorded.at(balancer.current());
    const double near = cpu_slowness * plan.near;
    return PhaseTimes{near, plan.wave, std::max(near, plan.wave)};
  };
  for (const double factor : slowness) {
    while (!balancer.settled() && !balancer.observe(times(factor))) {
    }
  }
  balancer.stop();
  return times(slowness.back()).wall_ms;
}

TEST(Balancer, FindsTheBestOfARealMachinesPlansInFourTrials) {
  EXPECT_LT(recorded_block_ms({1, 1, 1, 1}), 25);
  EXPECT_LT(recorded_block_ms({1.25, 0.9, 0.95, 0.95}), 25);
}

TEST(Balancer, SeesThatAnEarlierTrialWasDisturbed) {
  const std::vector<Option> options{{{50, 32, 50}, {}}, {{52, 40, 52}, {}}};
  Balancer balancer(options, kHybrid);
  while (!balancer.observe({78, 32, 78})) {
  }
  ASSERT_EQ(balancer.current(), 1);
  while (!balancer.observe({54, 63, 63})) {
  }
  EXPECT_EQ(balancer.current(), 0);
}

TEST(Balancer, GivesALittleTimeForBalanceAndNoneForANarrowerGap) {
  const auto choice = [](const PhaseTimes& other) {
    return Balancer({{other, {}}, {{10, 4, 10}, {}}}, kHybrid).current();
  };
  EXPECT_EQ(choice({10.3, 10, 10.3}), 0);
  EXPECT_EQ(choice({11, 11, 11}), 1);
  EXPECT_EQ(choice({10, 8, 10}), 1);
}

TEST(Balancer, MinimisesTheSumOnOneDevice) {
  Bench bench{{believed_options(false), {.budget_ms = 1e4}}};
  const SyntheticMachine machine{.cpu_slowness = 4, .overlapping = false};
  bench.run(machine, 100);
  EXPECT_TRUE(bench.balancer.settled());
  EXPECT_LE(machine.times(bench.balancer.current()).wall_ms, 1.02 * machine.least_ms());
}

TEST(Balancer, SettlesNearTheBestAndStaysThereUnderANoisyClock) {
  const SyntheticMachine machine{.card_slowness = 3};
  for (unsigned seed = 0; seed < 50; ++seed) {
    Bench bench{.scatter = 0.08, .stall_chance = 0.03};
    bench.random.seed(seed);
    bench.run(machine, 250);
    ASSERT_TRUE(bench.balancer.settled()) << seed;
    EXPECT_LE(machine.times(bench.balancer.current()).wall_ms, 1.1 * machine.least_ms()) << seed;
    EXPECT_EQ(bench.run(machine, 3000), 0) << seed;
  }
}

TEST(Balancer, TunesAgainAfterASuddenChangeAndAfterItEnds) {
  Bench bench;
  for (const SyntheticMachine machine :
       {SyntheticMachine{}, SyntheticMachine{.cpu_slowness = 3}, SyntheticMachine{}}) {
    bench.run(machine, 200);
    bench.expect_balanced_on(machine);
  }
}

TEST(Balancer, IgnoresABriefChangeAndOneThatSlowsBothDevices) {
  Bench bench;
  bench.run({}, 200);
  EXPECT_EQ(bench.run({.cpu_slowness = 3}, 12), 0);
  EXPECT_EQ(bench.run({}, 200), 0);
  EXPECT_EQ(bench.run({.cpu_slowness = 3, .card_slowness = 3}, 200), 0);
}

TEST(Balancer, DiscardsAPlansFirstTiming) {
  Balancer balancer(believed_options(), kHybrid);
  balancer.observe({50, 50, 50});
  EXPECT_FALSE(balancer.typical());
  balancer.observe({1, 2, 2});
  EXPECT_EQ(balancer.typical().value().wall_ms, 2);
}

TEST(Balancer, StopsAtItsBudgetAndResumesWhenTheRunHasEarnedMore) {
  Bench bench;
  bench.balancer.charge(kHybrid.budget_ms);
  EXPECT_EQ(bench.run({.card_slowness = 2}, 100), 0);
  const SyntheticMachine later{.card_slowness = 6};
  EXPECT_EQ(bench.run(later, 100), 0);
  bench.balancer.earn(1e5);
  bench.run(later, 200);
  bench.expect_balanced_on(later);
}

TEST(Balancer, BeginsNoTrialThatWouldOverrunItsBudget) {
  const PhaseTimes same{1, 1, 2};
  Balancer balancer(std::vector<Option>(kPlans, {same, {}}), {.budget_ms = 1000});
  for (int plan = balancer.current(); !balancer.settled();) {
    balancer.observe(same);
    if (plan == balancer.current()) continue;
    plan = balancer.current();
    balancer.charge(plan == 0 ? 100 : 300);
  }
  EXPECT_EQ(balancer.lost_ms(), 700);
}

TEST(Balancer, StaysStoppedForGood) {
  Bench bench;
  bench.run({}, 200);
  bench.balancer.stop();
  bench.balancer.earn(1e9);
  EXPECT_EQ(bench.run({.cpu_slowness = 5}, 200), 0);
}

TEST(Balancer, TriesOnlyTheWinnersVariant) {
  const PhaseTimes quick{1, 1, 2};
  const PhaseTimes slow{2, 2, 4};
  Balancer balancer({{slow, {}}, {slow, 0}, {quick, {}}, {quick, 2}}, {.budget_ms = 1e4});
  std::vector<int> tried;
  while (!balancer.settled()) {
    const double ms = balancer.current() == 3 ? 0.9 : 1;
    if (const auto verdict = balancer.observe({ms, ms, 2 * ms})) tried.push_back(verdict->option);
  }
  EXPECT_EQ(tried, (std::vector{2, 3}));
  EXPECT_EQ(balancer.current(), 3);
}

TEST(Balancer, SharesASearchAmongTheUsesOfAWindow) {
  const std::vector<Option> options{{{1, 1, 1, 10}, {}}, {{2, 2, 2, 1}, {}}};
  EXPECT_EQ(Balancer(options, {.uses_per_setup = 4}).current(), 1);
  EXPECT_EQ(Balancer(options, {.uses_per_setup = 16}).current(), 0);
}

}  // namespace
}  // namespace perrin
