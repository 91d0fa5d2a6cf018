#include <cmath>
#include <numbers>

#include "core/dynamics/simulation.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

// Traps and hard spheres.
namespace perrin {
namespace {

class Confinement : public OnEveryStand {
 protected:
  Confinement() {
    settings.fluid = {.viscosity = 3, .kT = 0};
    settings.hydrodynamics.model = HydrodynamicModel::kNone;
    settings.dt = 0.1;
    settings.expected_steps = 1;
  }

  Simulation simulate(const System& system) {
    settings.compute = compute;
    return {machine, system, settings, notes.notifier()};
  }

  Vectors after_one_step(const System& system) {
    Simulation simulation = simulate(system);
    simulation.advance(1);
    return simulation.positions();
  }

  SimulationSettings settings;
};

constexpr double kDrag = 6 * std::numbers::pi * 3;  // per radius
constexpr double kEdge = 100;

/// Two spheres of radius 2.5 across a face of the box, the second far along its unwrapped path.
System pair_at(Vec3d separation) {
  const Vec3d first{-0.3, 7, 9};
  return {
      Box::cube(kEdge), {{"A", 2.5}}, {0, 0}, {first, first + separation + Vec3d{3 * kEdge, 0, 0}}};
}

Vec3d separation_of(const Vectors& positions) {
  return positions[1] - positions[0] - Vec3d{3 * kEdge, 0, 0};
}

TEST_P(Confinement, TrapsPullTheirTypesWithOrWithoutPairForces) {
  System system = make_system(Structure::kDilute, Shape::kTilted, 700);
  system.types = {{"free", 1}, {"held", 0.5}};
  const Vectors shifts = normal_vectors(700, 1);
  Vectors start;
  for (int i = 0; i < 700; ++i) {
    system.type_of[i] = i % 2;
    start.push_back(system.positions[i] - shifts[i]);
  }
  settings.forces = {{"own", Trap{{2, 0, 5}, std::nullopt, start}, {1}},
                     {"here", Trap{{1, 0, 1}}, {}},
                     {"lift", ConstantForce{{0, 4, 0}}, {}}};
  for (int pass = 0; pass < 2; ++pass) {
    const Vectors moved = after_one_step(system);
    double energy = 0;
    for (int i = 0; i < 700; ++i) {
      const Vec3d pull = i % 2 == 0 ? Vec3d{} : Vec3d{-2 * shifts[i].x, 0, -5 * shifts[i].z};
      const double mobility = 1 / (kDrag * system.types[i % 2].radius);
      const Vec3d step = mobility * settings.dt * (pull + Vec3d{0, 4, 0});
      ASSERT_LT(norm(moved[i] - system.positions[i] - step), 1e-12) << i;
      energy -= dot(pull, shifts[i]) / 2;
    }
    EXPECT_NEAR(simulate(system).tally().potential_energy(), energy, 1e-9 * energy);
    settings.forces.push_back({"contact", Repulsion{1}, {}});
  }
}

TEST_P(Confinement, ATrapsCentreIsTheImageNearestTheStart) {
  const System system = pair_at({10, 0, 0});
  settings.forces = {{"well", Trap{{2, 2, 2}, Vec3d{kEdge, 7, 9 - kEdge}}, {}}};
  const Vectors moved = after_one_step(system);
  const double share = 2 * settings.dt / (kDrag * 2.5);
  EXPECT_LT(norm(moved[0] - system.positions[0] - Vec3d{0.3 * share, 0, 0}), 1e-12);
  EXPECT_LT(norm(moved[1] - system.positions[1] + Vec3d{9.7 * share, 0, 0}), 1e-12);
  EXPECT_NEAR(simulate(system).tally().potential_energy(), 0.3 * 0.3 + 9.7 * 9.7, 1e-9);
}

TEST_P(Confinement, FreeHardSpheresShareTheWayBackByTheirMobilities) {
  System system = pair_at({1.8, 2.4, 0});
  system.types = {{"A", 3}, {"B", 1}, {"ghost", 1}};
  system.type_of = {0, 1, 2};
  system.positions.push_back(system.positions[0]);
  settings.forces = {{"hard", HardSpheres{}, {0, 1}}, {"again", HardSpheres{}, {0, 1}}};
  const Vectors moved = after_one_step(system);
  EXPECT_LT(norm(separation_of(moved) - Vec3d{2.4, 3.2, 0}), 1e-12);
  EXPECT_NEAR(norm(moved[0] - system.positions[0]), 0.25, 1e-12);
  EXPECT_EQ(moved[2], system.positions[2]);
  EXPECT_EQ(simulate(system).tally().potential_energy(), 0);
  EXPECT_NEAR(norm(separation_of(after_one_step(pair_at({0, 0, 0})))), 5, 1e-9);
}

TEST_P(Confinement, HardSpheresPartToContactThroughTheMobility) {
  settings.forces = {{"hard", HardSpheres{}, {}}};
  for (const Sampler sampler : {Sampler::kSplit, Sampler::kCholesky}) {
    settings.hydrodynamics = {.tolerance = 1e-6, .sampler = sampler};
    for (const double distance : {1.0, 3.0, 4.9}) {
      const Vectors moved = after_one_step(pair_at(distance * Vec3d{0.6, 0, 0.8}));
      // The pair's images change its relative mobility by a few parts in ten thousand.
      EXPECT_NEAR(norm(separation_of(moved)), 5, 2e-3 * (5 - distance)) << distance;
    }
    EXPECT_LT(norm(separation_of(after_one_step(pair_at({0, 0, 0})))), 5) << "finite at one point";
  }
}

TEST_P(Confinement, HardSpheresAllowForAFrozenMobility) {
  settings.forces = {{"hard", HardSpheres{}, {}}};
  settings.hydrodynamics = {.tolerance = 1e-6, .window = 2};
  const Vec3d line{0.6, 0, 0.8};
  Simulation simulation = simulate(pair_at({6, 0, 0}));
  for (const Vec3d frozen : {Vec3d{5.5, 0, 0}, Vec3d{3, 5, 4}}) {
    simulation.set_positions(pair_at(frozen).positions);
    simulation.advance(1);
    simulation.set_positions(pair_at(4.8 * line).positions);
    simulation.advance(1);
    EXPECT_NEAR(dot(separation_of(simulation.positions()), line), 5, 1e-3);
  }
}

TEST_P(Confinement, HardSpheresClearAStartFullOfOverlaps) {
  const System system = make_system(Structure::kOverlapping, Shape::kTilted, 200);
  settings.forces = {{"hard", HardSpheres{}, {}}};
  const auto overlap_energy = [&](System now, Vectors positions) {
    now.positions = std::move(positions);
    SimulationSettings soft;
    soft.hydrodynamics.model = HydrodynamicModel::kNone;
    soft.forces = {{"contact", Repulsion{1}, {}}};
    return Simulation(machine, now, soft, notes.notifier()).tally().potential_energy();
  };
  ASSERT_GT(overlap_energy(system, system.positions), 10);
  for (const HydrodynamicSettings hydrodynamics :
       {settings.hydrodynamics, HydrodynamicSettings{}, HydrodynamicSettings{.window = 8}}) {
    settings.hydrodynamics = hydrodynamics;
    Simulation simulation = simulate(system);
    simulation.advance(100);
    EXPECT_LT(overlap_energy(system, simulation.positions()), 1e-4) << hydrodynamics.window;
  }
}

TEST_P(Confinement, ALongStepIsWarnedOf) {
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 100);
  settings.fluid = {};
  settings.forces = {{"own", Trap{{5, 5, 5}}, {}}};
  simulate(system);
  EXPECT_EQ(notes.text, "");
  settings.hydrodynamics.model = HydrodynamicModel::kRpy;  // a cloud is faster than one sphere
  simulate(system);
  EXPECT_TRUE(mentions(notes.text, {"traps", "lower run.dt"}));
  settings.forces = {{"hard", HardSpheres{}, {}}};
  simulate(system);
  EXPECT_TRUE(mentions(notes.text, {"hard spheres act 11% too small"}));
}

PERRIN_ON_EVERY_STAND(Confinement);

}  // namespace
}  // namespace perrin
