#include <cmath>
#include <numbers>
#include <utility>

#include "core/device/device.hpp"
#include "core/dynamics/simulation.hpp"
#include "core/mobility/blueprint.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

Vectors difference(const Vectors& after, const Vectors& before, double scale) {
  Vectors moved;
  for (std::size_t i = 0; i < after.size(); ++i) moved.push_back(scale * (after[i] - before[i]));
  return moved;
}

struct Contacts {
  Vectors forces;
  double energy = 0;
};

/// Over all pairs and their neighbouring images.
Contacts plain_repulsion(const System& system, double stiffness) {
  Contacts sum{Vectors(system.positions.size())};
  long double energy = 0;  // in double, so long a sum would be further off than what it checks
  for (std::size_t i = 0; i < system.positions.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double reach = system.radius_of(i) + system.radius_of(j);
      const Vec3d nearest = system.box.nearest_image(system.positions[i] - system.positions[j]);
      for (int image = 0; image < (system.box.is_open() ? 1 : 27); ++image) {
        const Vec3d d =
            nearest + system.box.cartesian(
                          Vec3i{image / 9 - 1, image / 3 % 3 - 1, image % 3 - 1}.as<double>());
        const double overlap = std::max(0.0, reach - norm(d));
        sum.forces[i] += stiffness * overlap / norm(d) * d;
        sum.forces[j] -= stiffness * overlap / norm(d) * d;
        energy += stiffness / 2 * overlap * overlap;
      }
    }
  }
  sum.energy = static_cast<double>(energy);
  return sum;
}

class Dynamics : public OnEveryStand {
 protected:
  Dynamics() {
    settings.dt = 1e-3;
    settings.expected_steps = 1;
  }

  Simulation simulate(const System& system) {
    settings.compute = compute;
    return {machine, system, settings, notes.notifier()};
  }

  /// Steps must be independent, with the mobility as their covariance.
  void expect_brownian_steps(Sampler sampler, int window) {
    constexpr int kParticles = 4;
    constexpr int kSteps = 3000;
    const System system = make_system(Structure::kOverlapping, Shape::kCubic, kParticles);
    settings.dt = 1e-12;  // so that the mobility stays what it is
    settings.fluid.kT = 3;
    settings.forces = {{"gravity", ConstantForce{{0, 0, -1}}, {}}};
    const Eigen::MatrixXd expected = exact_mobility(system);
    settings.hydrodynamics = {.tolerance = 1e-2, .window = window, .sampler = sampler};
    Simulation simulation = simulate(system);
    Eigen::MatrixXd steps(3 * kParticles, kSteps);
    for (int i = 0; i < kSteps; ++i) {
      const Vectors before = simulation.positions();
      simulation.advance(1);
      steps.col(i) =
          as_matrix(difference(simulation.positions(), before, 1 / std::sqrt(6e-12)), kParticles);
    }
    const double allowed = 4.5 * std::sqrt(2.0 / kSteps) * expected.maxCoeff();
    const Eigen::MatrixXd lagged =
        steps.leftCols(kSteps - 1) * steps.rightCols(kSteps - 1).transpose();
    EXPECT_LT((steps * steps.transpose() / kSteps - expected).lpNorm<Eigen::Infinity>(), allowed);
    EXPECT_LT(lagged.lpNorm<Eigen::Infinity>() / kSteps, allowed);
  }

  SimulationSettings settings;
};

TEST_P(Dynamics, RepulsionMatchesAPlainSumOverPairs) {
  for (const int particles : {3, 40, 400, 401}) {
    System system = make_system(Structure::kOverlapping, Shape::kTilted, particles);
    if (particles == 401) {  // heaped across a corner of a distant image, dozens to a cell
      for (Vec3d& position : system.positions) {
        position = 0.2 * position + system.box.cartesian({2.5, -3.5, 0.5});
      }
    }
    system.types = {{"large", 1}, {"absent", 0.1}, {"small", 0.5}};
    for (int i = 0; i < particles; i += 3) system.type_of[i] = 2;
    settings.fluid.kT = 0;
    settings.hydrodynamics.model = HydrodynamicModel::kNone;
    settings.max_move = 10;
    settings.forces = {{"contact", Repulsion{30}, {}}, {"lift", ConstantForce{{0, 0, 2}}, {2}}};
    Simulation simulation = simulate(system);
    const Contacts expected = plain_repulsion(system, 30);
    EXPECT_NEAR(simulation.tally().potential_energy(), expected.energy, 1e-9);
    simulation.advance(1);
    const Vectors velocities =
        difference(simulation.positions(), system.positions, 1 / settings.dt);
    for (int i = 0; i < particles; ++i) {
      const Vec3d u = i % 3 == 0 ? 2 * (expected.forces[i] + Vec3d{0, 0, 2}) : expected.forces[i];
      EXPECT_LT(norm(velocities[i] - u), 1e-9) << i;
    }
  }
}

TEST_P(Dynamics, MixturesAndOpenSpaceMoveByTheirMobilityUnderRepulsion) {
  settings.fluid.kT = 0;
  settings.hydrodynamics.tolerance = 1e-6;
  settings.forces = {{"contact", Repulsion{30}, {}}};
  for (const Shape shape : {Shape::kTilted, Shape::kOpen}) {
    for (const auto& radii :
         {std::vector<double>(300, 2), graded_radii(300, 0.4, 2), with_giants(600, 200, 5)}) {
      System now = make_system(Structure::kOverlapping, shape, radii);
      now.positions[200] = now.positions[0] + Vec3d{3, 1, 0};
      Simulation simulation = simulate(now);
      for (int step = 0; step < 3; ++step) {
        const Contacts expected = plain_repulsion(now, 30);
        EXPECT_NEAR(simulation.tally().potential_energy() / expected.energy, 1, 1e-10);
        simulation.advance(1);
        const Vectors velocities =
            difference(simulation.positions(), now.positions, 1 / settings.dt);
        EXPECT_LE(mobility_error(now, expected.forces, velocities, 1e-9), 2e-6) << radii.back();
        now.positions = simulation.positions();
      }
    }
  }
}

TEST_P(Dynamics, CoulombForcesAreTheGradientOfTheEnergy) {
  settings.fluid.kT = 0;
  settings.hydrodynamics.model = HydrodynamicModel::kNone;
  settings.electrostatics.tolerance = 1e-8;
  settings.forces = {{"charges", CoulombForce{.permittivity = 0.05}, {}}};
  for (const Shape shape : {Shape::kTilted, Shape::kOpen}) {
    for (const std::optional<double> screening : {std::optional<double>(), {5.0}, {0.5}}) {
      settings.electrostatics.screening_length = screening;
      System system = make_system(Structure::kSuspension, shape, 100);
      system.types = {{"anion", 1, -1}, {"cation", 1, 3}};
      for (int i = 0; i < 100; i += 3) system.type_of[i] = 1;
      Simulation simulation = simulate(system);
      simulation.advance(1);
      const Vectors forces = difference(simulation.positions(), system.positions, 1 / settings.dt);

      // Along the forces themselves, the energy falls at the rate of their square.
      const auto energy_at = [&](double shift) {
        Vectors moved = system.positions;
        for (int i = 0; i < 100; ++i) moved[i] += shift * forces[i];
        simulation.set_positions(moved);
        return simulation.tally().potential_energy();
      };
      const double square = as_matrix(forces, 100).squaredNorm();
      const double shift = 1e-3 / std::sqrt(square / 100);
      EXPECT_NEAR((energy_at(-shift) - energy_at(shift)) / (2 * shift * square), 1, 1e-4)
          << static_cast<int>(shape) << ' ' << screening.value_or(0);
    }
  }
  EXPECT_TRUE(mentions(notes.text, {"add up to 36", "background"}));
}

TEST_P(Dynamics, AWindowFreezesTheMobilityAndKeepsTheForcesFresh) {
  const System start = make_system(Structure::kOverlapping, Shape::kCubic, 100);
  settings.fluid.kT = 0;
  settings.forces = {{"contact", Repulsion{50}, {}}};
  for (const Sampler sampler : {Sampler::kSplit, Sampler::kCholesky}) {
    settings.hydrodynamics = {.tolerance = 1e-6, .window = 3, .sampler = sampler};
    Simulation simulation = simulate(start);
    System frozen = start;
    System now = start;
    for (int step = 0; step < 7; ++step) {
      if (step % 3 == 0) frozen = now;
      simulation.advance(1);
      const Vectors velocities = difference(simulation.positions(), now.positions, 1 / settings.dt);
      EXPECT_LE(mobility_error(frozen, plain_repulsion(now, 50).forces, velocities, 1e-9), 2e-6)
          << step;
      now.positions = simulation.positions();
    }
  }
}

TEST_P(Dynamics, SplitStepsAreBrownian) { expect_brownian_steps(Sampler::kSplit, 1); }

TEST_P(Dynamics, SplitStepsAreBrownianInAWindow) { expect_brownian_steps(Sampler::kSplit, 5); }

TEST_P(Dynamics, LanczosStepsAreBrownian) { expect_brownian_steps(Sampler::kLanczos, 1); }

TEST_P(Dynamics, LanczosStepsAreBrownianInAWindow) { expect_brownian_steps(Sampler::kLanczos, 5); }

TEST_P(Dynamics, CholeskyStepsAreBrownian) { expect_brownian_steps(Sampler::kCholesky, 1); }

TEST_P(Dynamics, CholeskyStepsAreBrownianInAWindow) {
  expect_brownian_steps(Sampler::kCholesky, 5);
}

TEST_P(Dynamics, TheGuardTightensThePlanWhenAClusterForms) {
  const System droplet = make_system(Structure::kClustered, Shape::kCubic, 1000);
  const System gas = unit_spheres(droplet.box, scattered(droplet.box, 1000, 1));
  settings.fluid.kT = 0;
  settings.dt = 1e-9;
  settings.given_forces = normal_vectors(1000, 1);
  Simulation simulation = simulate(gas);
  const auto error_in_droplet = [&] {
    simulation.set_positions(droplet.positions);
    simulation.advance(1);
    return mobility_error(droplet, settings.given_forces,
                          difference(simulation.positions(), droplet.positions, 1e9), 1e-6);
  };
  ASSERT_GT(error_in_droplet(), 1.5e-3);
  simulation.advance(200);
  EXPECT_LE(error_in_droplet(), 1e-3);
  EXPECT_LE(simulation.report().mobility_error.value(), 1e-3);
  EXPECT_TRUE(mentions(notes.text, {"error has grown"}));

  // Pins leave it no way out, so it says so and carries on.
  const EwaldPlan plan = simulate(gas).report().product->plan;
  compute.product_pins = {plan.cutoff, plan.shape, plan.mesh, plan.order, std::nullopt};
  Simulation pinned = simulate(gas);
  pinned.set_positions(droplet.positions);
  pinned.advance(201);
  EXPECT_GT(pinned.report().mobility_error.value(), 1.5e-3);
  EXPECT_TRUE(mentions(notes.text, {"warning: the run goes on with a mobility error"}));
}

TEST_P(Dynamics, AMemoryCapIsKeptOrRefusedWithWhatWouldFit) {
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 10000);
  settings.hydrodynamics.window = 16;
  settings.forces = {{"contact", Repulsion{100}, {}}};
  const Memory& memory = halves_of(machine, compute.placement.value()).wave->memory();
  simulate(system).advance(1);
  const std::size_t unbounded = memory.peak();

  compute.memory_bytes = 1 << 20;
  const std::string message = refusal([&] { simulate(system); });
  ASSERT_TRUE(mentions(message, {"needs ", "particles would fit", "shorter window"}));
  compute.memory_bytes = std::stoul(message.substr(message.find("needs ") + 6)) << 20U;
  ASSERT_LT(*compute.memory_bytes, unbounded);
  Simulation simulation = simulate(system);
  simulation.advance(17);
  EXPECT_LE(memory.peak(), *compute.memory_bytes);
  EXPECT_LE(simulation.report().mobility_error.value(), 1e-3);
  EXPECT_LT(simulation.report().block->plan.columns_at_once, 16);
}

TEST_P(Dynamics, TuningEndsAndEveryPlanOnTheWayIsAccurate) {
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 500);
  settings.expected_steps = 1000000000000;  // so that no machine is too slow to afford trials
  settings.fluid.kT = 0;
  settings.given_forces = normal_vectors(500, 1);
  Simulation simulation = simulate(system);
  for (int step = 0; simulation.tuning(); ++step) {
    ASSERT_LT(step, 2000);
    simulation.set_positions(system.positions);
    simulation.advance(1);
    const Vectors velocities =
        difference(simulation.positions(), system.positions, 1 / settings.dt);
    if (step % 4 != 0) continue;  // no trial is shorter
    EXPECT_LE(mobility_error(system, settings.given_forces, velocities, 1e-5), 1e-3);
  }
  EXPECT_GE(simulation.report().product->trials.size(), 2);
}

TEST_P(Dynamics, WarnsOfAWindowOnlyIfParticlesMoveFarAmongEachOther) {
  const System system = make_system(Structure::kDilute, Shape::kCubic, 100);
  settings.hydrodynamics.window = 16;
  settings.forces = {{"gravity", ConstantForce{{0, 0, -100}}, {}}};
  simulate(system).advance(17);
  const auto jump_between_windows = [&] {
    Simulation simulation = simulate(system);
    simulation.advance(16);
    simulation.set_positions(Vectors(system.positions.rbegin(), system.positions.rend()));
    simulation.advance(17);
  };
  jump_between_windows();
  EXPECT_EQ(notes.text, "");
  settings.dt = 1e-2;
  simulate(system).advance(17);
  EXPECT_TRUE(mentions(std::exchange(notes.text, {}), {"warning", "hydrodynamics.window"}));
  jump_between_windows();
  EXPECT_TRUE(mentions(notes.text, {"warning", "hydrodynamics.window"}));
}

PERRIN_ON_EVERY_STAND(Dynamics);

}  // namespace
}  // namespace perrin
