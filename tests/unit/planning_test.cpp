#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/balance/planner.hpp"
#include "core/kernels/rpy_window.hpp"
#include "core/mobility/blueprint.hpp"
#include "core/mobility/inspection_schedule.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

Workload suspension(Duty duty = {1, 1}) {
  return {Box::cube(128), 1, 100000, Crowding(0.0477), 1e-3, duty};
}

TEST(Candidates, AFinerMeshNeedsAShorterCutoffDownToTheShortestSafeOne) {
  for (const bool proven : {false, true}) {
    const auto plans = accurate_plans(suspension(), {1e-3, Precision::kSingle, proven, {}});
    std::set<int> orders;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const EwaldPlan& plan = plans[i];
      EXPECT_LE(estimated_error(suspension(), plan), 1e-3);
      const auto shortest = proven ? shortest_proven_cutoff : shortest_usable_cutoff;
      EXPECT_GE(plan.cutoff * (1 + 1e-9), shortest(plan.shape));
      if (orders.insert(plan.order).second) continue;
      EXPECT_GT(plan.mesh.x, plans[i - 1].mesh.x);
      EXPECT_LT(plan.cutoff, plans[i - 1].cutoff);
    }
    EXPECT_EQ(orders, (std::set{4, 6, 8}));
    EXPECT_EQ(plans.back().cutoff < 2.6, !proven);
  }
}

TEST(Crowding, IsTheMeanInASuspensionAndTheDropletsOwnInADroplet) {
  const auto density = [](Structure structure) {
    const System system = make_system(structure, Shape::kCubic, 5000);
    return Crowding(system.box, 1, system.positions).within(5) * 4.18879;
  };
  EXPECT_NEAR(density(Structure::kSuspension), 0.2, 0.01);
  EXPECT_NEAR(density(Structure::kClustered), 0.45, 0.08);
}

class Planning : public testing::Test {
 protected:
  Planner planner_of(const Workload& workload, const PlanPins& pins = {}) const {
    return {halves_of(machine, Placement::kCpu), workload, pins, std::nullopt, *machine.rates};
  }

  Machine machine = synthetic_machine();
};

TEST_F(Planning, AMissMakesEveryPlanStricter) {
  Planner planner = planner_of(suspension());
  const EwaldPlan missed = planner.menu().plans.at(10);
  EXPECT_TRUE(planner.accepts(missed, 0.9e-3));
  EXPECT_FALSE(planner.accepts(missed, 3e-3));
  for (const EwaldPlan& plan : planner.menu().plans) {
    EXPECT_LE(estimated_error(suspension(), plan), estimated_error(suspension(), missed) / 3);
  }
}

TEST_F(Planning, MissesThatGoOnBringDoublePrecisionAndThenARefusal) {
  Planner planner = planner_of(suspension());
  const auto miss = [&] { planner.accepts(planner.menu().plans.front(), 1.1e-3); };
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(planner.menu().plans.front().precision, Precision::kSingle);
    miss();
  }
  EXPECT_EQ(planner.menu().plans.front().precision, Precision::kDouble);
  const std::string message = refusal([&] {
    for (int i = 0; i < 10; ++i) miss();
  });
  EXPECT_TRUE(mentions(message, {"1.10e-03"}));
}

TEST_F(Planning, LessMemoryTakesAwayStoredWeightsFineMeshesAndWideBlocks) {
  Planner planner = planner_of(suspension({0, 16}));
  const std::vector<EwaldPlan> roomy = planner.menu().plans;
  EXPECT_EQ(std::ranges::count(roomy, Interpolation::kStored, &EwaldPlan::interpolation) * 2,
            std::ssize(roomy));
  EXPECT_EQ(std::ranges::count(roomy, 16, &EwaldPlan::columns_at_once), std::ssize(roomy));

  const double room = 1.02 * planner.least_bytes(HUGE_VAL);
  planner.set_room({room, HUGE_VAL});
  EXPECT_LT(planner.menu().plans.size(), roomy.size() / 4);
  for (const EwaldPlan& plan : planner.menu().plans) {
    EXPECT_EQ(plan.interpolation, Interpolation::kOnTheFly);
    EXPECT_EQ(plan.columns_at_once, 1);
    EXPECT_LE(predicted_bytes(planner.halves(), planner.workload(), plan).with_mesh, room);
  }
}

TEST_F(Planning, ASkinIsOfferedWhereListsAreReusedAndParticlesMoveLittle) {
  struct Reuser final : ForwardingDevice {
    using ForwardingDevice::ForwardingDevice;
    [[nodiscard]] bool reuses_lists() const override { return true; }
  };
  const auto skins = [&](double motion) {
    Workload workload = suspension();
    workload.motion = motion;
    std::vector<double> found;
    for (const EwaldPlan& plan : planner_of(workload, {5, {}, {}, 6, {}}).menu().plans) {
      found.push_back(plan.skin);
    }
    return found;
  };
  EXPECT_EQ(skins(0.001), (std::vector{0.0, 0.0}));
  machine.host = std::make_shared<Reuser>(machine.host);
  EXPECT_EQ(skins(0.001), (std::vector{0.2, 0.2, 0.0}));
  EXPECT_GT(skins(0.02).front(), 0.2);
  EXPECT_EQ(skins(0.3), (std::vector{0.0, 0.0}));
  EXPECT_EQ(skins(0), (std::vector{0.0, 0.0}));
}

TEST(Calibration, TimesAMeshOnceAndUsesThatForItAlone) {
  const auto device = synthetic_machine().host;
  RateBook book;
  StageTable general{};
  const auto fft = static_cast<std::size_t>(Stage::kFft);
  general[fft] = {0, 1e-7, 0, 0};
  const auto rates = [&](Vec3i mesh, Precision precision) {
    return book.for_mesh(general, device->name(), mesh, precision);
  };
  book.time_transforms(*device, {14, 14, 14}, Precision::kSingle);
  const StageTable timed = rates({14, 14, 14}, Precision::kSingle);
  EXPECT_GT(timed[fft][0], 0);
  EXPECT_EQ(timed[fft][1], 0);
  EXPECT_EQ(rates({14, 14, 16}, Precision::kSingle), general);
  EXPECT_EQ(rates({14, 14, 14}, Precision::kDouble), general);
  book.time_transforms(*device, {14, 14, 14}, Precision::kSingle);
  EXPECT_EQ(rates({14, 14, 14}, Precision::kSingle), timed);
}

TEST(Calibration, RecoversRatesAndKeepsThemFromBeingNegative) {
  std::vector<StageSample> samples;
  for (const double particles : {1e3, 3e4, 1e6}) {
    for (const double row : {4.0, 50.0}) {
      StageSample& sample = samples.emplace_back();
      sample.loads[0] = sample.loads[1] = {1, particles, particles * row, 0};
      sample.times.ms[0] = 0.02 + 1e-5 * particles + 3e-7 * particles * row;
      sample.times.ms[1] = 1e-5 * particles - 1e-9 * particles * row;
    }
  }
  const StageTable rates = fit_rates(samples);
  EXPECT_NEAR(rates[0][0] / 0.02, 1, 1e-6);
  EXPECT_NEAR(rates[0][1] / 1e-5, 1, 1e-6);
  EXPECT_NEAR(rates[0][2] / 3e-7, 1, 1e-6);
  EXPECT_NEAR(rates[1][1] / 1e-5, 1, 0.01);
  EXPECT_EQ(rates[1][2], 0);
  EXPECT_EQ(rates[2], StageTable::value_type{});
}

TEST(InspectionSchedule, CostlyChecksComeAtGrowingStepsAndCheapOnesOften) {
  const auto steps_checked = [](double cost_ms) {
    InspectionSchedule schedule(4, 0.01);
    std::vector<int> steps;
    for (int step = 0; step <= 3200; ++step) {
      if (!schedule.is_due(step, step)) continue;
      schedule.done(step, step, cost_ms);
      steps.push_back(step);
    }
    return steps;
  };
  EXPECT_EQ(steps_checked(1000), (std::vector{200, 800, 3200}));
  EXPECT_EQ(steps_checked(10), (std::vector{200, 800, 1800, 2800, 3200}));
  EXPECT_EQ(steps_checked(0.1).size(), 16);
}

}  // namespace
}  // namespace perrin
