#include <cmath>

#include "core/dynamics/simulation.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

/// The box that the flow has carried, with no help from the code under test.
Box carried(const Box& box, double strain) {
  if (box.is_open()) return box;
  const auto& [a, b, c] = box.vectors();
  return Box({sheared(a, strain), sheared(b, strain), sheared(c, strain)}).reduced();
}

class Shearing : public OnEveryStand {
 protected:
  Shearing() {
    settings.fluid.kT = 0;
    settings.dt = 1e-3;
    settings.expected_steps = 1;
    settings.max_move = HUGE_VAL;
  }

  Simulation simulate(const System& system, double strain_in_step) {
    settings.flow.shear_rate = strain_in_step / settings.dt;
    settings.compute = compute;
    return {machine, system, settings, notes.notifier()};
  }

  [[nodiscard]] System now(const System& start, const Simulation& simulation) const {
    System system = start;
    system.positions = simulation.positions();
    system.box = carried(
        start.box, settings.flow.shear_rate * settings.dt * static_cast<double>(simulation.step()));
    return system;
  }

  /// Takes a step, and returns the velocities relative to the flow.
  Vectors step(Simulation& simulation) const {
    Vectors velocities = simulation.positions();
    simulation.advance(1);
    const Vectors after = simulation.positions();
    for (std::size_t i = 0; i < after.size(); ++i) {
      const Vec3d flow{settings.flow.shear_rate * velocities[i].y, 0, 0};
      velocities[i] = 1 / settings.dt * (after[i] - velocities[i]) - flow;
    }
    return velocities;
  }

  /// At every step, through several turns of the box.
  void expect_tolerance_held(const System& start, double strain_in_step, int steps = 12) {
    settings.given_forces = normal_vectors(start.positions.size(), 1);
    const double tolerance = settings.hydrodynamics.tolerance;
    Simulation simulation = simulate(start, strain_in_step);
    for (int n = 0; n < steps; ++n) {
      const System system = now(start, simulation);
      // A few hundred particles tell the error to a tenth.
      EXPECT_LT(mobility_error(system, settings.given_forces, step(simulation), tolerance / 100),
                1.1 * tolerance)
          << "step " << n;
    }
  }

  /// A sheared run must have the forces of a new run in the box that it has reached.
  void expect_forces_of_a_still_box(const System& start, double strain_in_step, double bound) {
    Simulation simulation = simulate(start, strain_in_step);
    for (int round = 0; round < 4; ++round) {
      simulation.advance(17);
      const System system = now(start, simulation);
      const double energy = simulation.tally().potential_energy();
      const Vectors found = step(simulation);

      const Flow flow = settings.flow;
      Simulation still = simulate(system, 0);
      EXPECT_NEAR(energy, still.tally().potential_energy(), bound * std::abs(energy));
      const Vectors expected = step(still);
      settings.flow = flow;
      double misses = 0;
      double squares = 0;
      for (std::size_t i = 0; i < found.size(); ++i) {
        misses += std::pow(norm(found[i] - expected[i]), 2);
        squares += std::pow(norm(expected[i]), 2);
      }
      EXPECT_LT(misses, bound * bound * squares) << "round " << round;
    }
  }

  SimulationSettings settings;
};

TEST_P(Shearing, TheToleranceHoldsAtEveryTilt) {
  for (const double tolerance : {1e-3, 1e-6}) {
    settings.hydrodynamics.tolerance = tolerance;
    for (const Shape shape : {Shape::kCubic, Shape::kOblong, Shape::kTilted, Shape::kOpen}) {
      SCOPED_TRACE(testing::Message() << tolerance << " in shape " << static_cast<int>(shape));
      expect_tolerance_held(make_system(Structure::kSuspension, shape, 300),
                            shape == Shape::kOblong ? -0.249 : 0.249);
    }
  }
}

TEST_P(Shearing, TheToleranceHoldsForMixturesAndThinBoxes) {
  expect_tolerance_held(
      make_system(Structure::kSuspension, Shape::kCubic, graded_radii(300, 0.5, 1)), 0.249);
  expect_tolerance_held(
      make_system(Structure::kSuspension, Shape::kCubic, with_giants(300, 100, 6)), 0.249);
  for (const Vec3d edges : {Vec3d{60, 6, 20}, Vec3d{6, 60, 20}}) {
    const Box box = Box::with_edges(edges);
    expect_tolerance_held(unit_spheres(box, scattered(box, 300, 2)), 0.249 * edges.x / edges.y);
  }
}

TEST_P(Shearing, TheToleranceHoldsAfterAVastStrain) {
  expect_tolerance_held(make_system(Structure::kSuspension, Shape::kCubic, 300), 1e4 + 0.249, 4);
}

TEST_P(Shearing, EverySamplerFollowsTheBox) {
  for (const Sampler sampler : {Sampler::kLanczos, Sampler::kCholesky}) {
    settings.hydrodynamics.sampler = sampler;
    expect_tolerance_held(make_system(Structure::kSuspension, Shape::kCubic, 150), 0.3, 4);
  }
}

TEST_P(Shearing, AWindowTakesTheBoxOfItsFirstStep) {
  const System start = make_system(Structure::kSuspension, Shape::kCubic, 300);
  settings.hydrodynamics.window = 3;
  settings.given_forces = normal_vectors(300, 1);
  Simulation simulation = simulate(start, 0.1);
  for (int window = 0; window < 4; ++window) {
    const System frozen = now(start, simulation);
    for (int n = 0; n < 3; ++n)
      EXPECT_LT(mobility_error(frozen, settings.given_forces, step(simulation), 1e-5), 1.1e-3);
  }
}

TEST_P(Shearing, ListsOfPairsKeepUpWithTheFlow) {
  settings.forces = {{"contact", Repulsion{3}, {}}};
  for (const auto model : {HydrodynamicModel::kNone, HydrodynamicModel::kRpy}) {
    settings.hydrodynamics = {.model = model, .tolerance = 1e-5};
    const double bound = model == HydrodynamicModel::kNone ? 1e-8 : 1e-4;
    expect_forces_of_a_still_box(make_system(Structure::kDense, Shape::kCubic, 500), 0.013, bound);
    expect_forces_of_a_still_box(
        make_system(Structure::kSuspension, Shape::kTilted, with_giants(400, 100, 5)), -0.013,
        bound);
  }
}

TEST_P(Shearing, ChargesFollowTheBox) {
  System system = make_system(Structure::kSuspension, Shape::kCubic, 200);
  for (int i = 0; i < 200; ++i) system.own_charges.push_back(i % 2 == 0 ? 1 : -1);
  settings.forces = {{"charges", CoulombForce{.permittivity = 1}, {}}};
  settings.hydrodynamics.model = HydrodynamicModel::kNone;
  settings.electrostatics.tolerance = 1e-6;
  expect_forces_of_a_still_box(system, 0.013, 1e-4);
}

TEST_P(Shearing, HardSpheresMeetAcrossTheSlidingFace) {
  // The second is the image, one box up, of a sphere that touches the first after 0.4 of strain.
  const System start = unit_spheres(Box::cube(40), {{0, 0, 0}, {-16, -38.1, 0}});
  settings.forces = {{"hard", HardSpheres{}, {}}};
  for (const int window : {1, 2}) {
    settings.hydrodynamics = {.tolerance = 1e-6, .window = window};
    Simulation simulation = simulate(start, 0.01);
    simulation.advance(40);
    const auto place = [&](double height) {
      const auto strain = 0.01 * static_cast<double>(simulation.step());
      simulation.set_positions(Vectors{{0, 0, 0}, {-40 * strain, height - 40, 0}});
      simulation.advance(1);
      const System system = now(start, simulation);
      return system.box.nearest_image(system.positions[1] - system.positions[0]).y;
    };
    EXPECT_NEAR(place(2.5), 2.5, 1e-9);
    EXPECT_NEAR(place(1.9), 2, 1e-3) << window;
  }
}

PERRIN_ON_EVERY_STAND(Shearing);

}  // namespace
}  // namespace perrin
