#include <algorithm>
#include <cmath>

#include "core/dynamics/simulation.hpp"
#include "core/mobility/blueprint.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

// Recorded windows, reused lists and further cards must not change a trajectory.
namespace perrin {
namespace {

/// Counts the windows that a card replays. A CPU is made to replay too, by queueing each window
/// anew, and halts after a few.
class ReplayCounter final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  std::unique_ptr<Recording> record(std::uint64_t first_step, int steps,
                                    const QueueWindow& queue) override {
    return std::make_unique<Counted>(real().record(first_step, steps, queue), first_step, steps,
                                     queue, *this);
  }

  std::uint64_t windows = 0;
  int halts = 0;

 private:
  class Counted final : public Recording {
   public:
    Counted(std::unique_ptr<Recording> own, std::uint64_t first_step, int steps, QueueWindow queue,
            ReplayCounter& counter)
        : own_(std::move(own)),
          first_step_(first_step),
          steps_(steps),
          queue_(std::move(queue)),
          counter_(counter) {}

    std::uint64_t replay(std::uint64_t wanted) override {
      constexpr std::uint64_t kBeforeHalt = 5;
      const std::uint64_t taken =
          own_ ? own_->replay(wanted) : std::min(wanted, kBeforeHalt - done_);
      for (std::uint64_t i = 0; !own_ && i < taken; ++i) queue_(first_step_ + steps_ * done_++);
      counter_.windows += taken;
      counter_.halts += taken < wanted ? 1 : 0;
      return taken;
    }

   private:
    std::unique_ptr<Recording> own_;
    std::uint64_t first_step_;
    int steps_;
    QueueWindow queue_;
    ReplayCounter& counter_;
    std::uint64_t done_ = 0;
  };
};

double farthest_apart(const Vectors& a, const Vectors& b) {
  double farthest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double distance = norm(a[i] - b[i]);
    if (!(distance <= farthest)) farthest = distance;
  }
  return farthest;
}

class Replay : public OnEveryStand {
 protected:
  static constexpr int kParticles = 1500;

  Replay() {
    settings.dt = 1e-4;
    settings.seed = 7;
    settings.first_step = 1000;
    settings.expected_steps = 1;
    settings.ms_between_attended_windows = HUGE_VAL;  // or a slow machine would replay less
    settings.forces = {{"contact", Repulsion{100}, {}}};
  }

  void SetUp() override {
    OnEveryStand::SetUp();
    if (IsSkipped() || (GetParam() != Stand::kCpu && GetParam() != Stand::kGpu)) return;
    std::shared_ptr<Device>& device = machine.accelerator ? machine.accelerator : machine.host;
    device = counter = std::make_shared<ReplayCounter>(device);
  }

  /// Runs `script` here and on a plain CPU, with one plan, and returns how far the ends differ.
  template <class Script>
  double departure(const System& system, Script script) {
    const Machine plain = synthetic_machine();
    SimulationSettings pinned = settings;
    pinned.compute.precision = compute.precision;
    const EngineReport first = Simulation(plain, system, pinned, notes.notifier()).report();
    if (first.product) {
      const EwaldPlan plan = first.block.value_or(*first.product).plan;
      pinned.compute.product_pins = pinned.compute.block_pins = {plan.cutoff, plan.shape, plan.mesh,
                                                                 plan.order, std::nullopt};
    }
    Simulation reference(plain, system, pinned, notes.notifier());
    pinned.compute.placement = compute.placement;
    Simulation simulation(machine, system, pinned, notes.notifier());
    script(reference);
    script(simulation);
    EXPECT_EQ(simulation.step(), reference.step());
    EXPECT_NEAR(
        simulation.displacement_sums()[0].squared / reference.displacement_sums()[0].squared, 1,
        1e-3);
    report = simulation.report();
    return farthest_apart(simulation.positions(), reference.positions());
  }

  SimulationSettings settings;
  std::shared_ptr<ReplayCounter> counter;  ///< where one device does everything
  EngineReport report;
};

TEST_P(Replay, FollowsThePlainTrajectoryWhileListsGoStale) {
  const System system = make_system(Structure::kSuspension, Shape::kTilted, kParticles);
  // These carry a typical sphere three radii, through its neighbours.
  settings.given_forces = normal_vectors(kParticles, 3);
  for (Vec3d& force : settings.given_forces) force = 400 * force;
  const auto script = [](Simulation& simulation) {
    for (const int steps : {31, 1, 18}) simulation.advance(steps);
  };
  compute.precision = Precision::kDouble;
  settings.hydrodynamics.window = 5;
  EXPECT_LT(departure(system, script), 1e-6);  // in hybrid a block's normals are single precision
  settings.hydrodynamics.window = 1;
  EXPECT_LT(departure(system, script), 1e-8);
  EXPECT_EQ(report.product->plan.skin > 0,
            halves_of(machine, compute.placement.value()).near->reuses_lists());
  compute.precision = Precision::kSingle;
  EXPECT_LT(departure(system, script), 1e-4);
  settings.hydrodynamics.model = HydrodynamicModel::kNone;
  EXPECT_LT(departure(system, script), 1e-5);
  if (counter) {
    EXPECT_GT(counter->windows, 60);
  }
}

TEST_P(Replay, HandsBackAStepThatNeedsMoreThanWasRecorded) {
  const System gas = unit_spheres(Box::cube(40), scattered(Box::cube(40), 300, 1));
  // Rows too long for the list, and more Lanczos steps, across a corner of the box.
  Vectors heap;
  for (int i = 0; i < 300; ++i) {
    heap.push_back(1.99 * Vec3i{i / 49 - 3, i / 7 % 7 - 3, i % 7 - 3}.as<double>());
  }
  compute.precision = Precision::kDouble;
  const auto script = [&](Simulation& simulation) {
    simulation.advance(15);
    simulation.set_positions(heap);
    for (int i = 0; i < 5; ++i) {
      simulation.advance(5);
      EXPECT_GT(simulation.tally().potential_energy(), 0);  // between replays, as a run asks for it
    }
  };
  settings.hydrodynamics.model = HydrodynamicModel::kNone;
  EXPECT_LT(departure(gas, script), 1e-5);
  if (counter) counter->windows = counter->halts = 0;
  settings.hydrodynamics.model = HydrodynamicModel::kRpy;
  EXPECT_LT(departure(gas, script), 1e-8);
  if (counter) {
    EXPECT_GT(counter->halts, 0);
    EXPECT_GT(counter->windows, 15);
  }
}

PERRIN_ON_EVERY_STAND(Replay);

}  // namespace
}  // namespace perrin
