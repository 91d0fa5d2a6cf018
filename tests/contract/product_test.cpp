#include <fmt/core.h>

#include <cstdlib>

#include "core/mobility/mobility.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

constexpr std::array kTolerances{1e-2, 1e-3, 1e-4, 1e-6, 1e-8};
constexpr std::array kShapes{Shape::kCubic, Shape::kOblong, Shape::kTilted};
constexpr std::array kStructures{Structure::kDilute, Structure::kSuspension, Structure::kDense,
                                 Structure::kClustered, Structure::kOverlapping};

class Product : public OnEveryStand {
 protected:
  Mobility mobility_of(const System& system, double tolerance, const MobilityUse& use = {}) {
    return {machine, suspension_of(system), system.positions, {.tolerance = tolerance}, compute,
            use,     notes.notifier()};
  }

  /// With forces that the engine has never seen.
  EngineReport expect_accurate(const System& system, double tolerance) {
    const std::size_t particles = system.positions.size();
    const Vectors forces = probing_sources(particles);
    Mobility mobility = mobility_of(system, tolerance);
    const double error = mobility_error(system, forces, mobility.apply(forces), tolerance / 50);
    EngineReport report = mobility.report();
    EXPECT_LE(error, tolerance) << describe(report.product->plan);
    EXPECT_LE(report.mobility_error.value(), tolerance);
    if (particles >= 300) {
      EXPECT_NEAR(report.mobility_error.value() / error, 1, 0.2);
    }
    return report;
  }

  void expect_accurate_in_every_structure(int particles, bool in_every_shape) {
    int turn = 0;
    for (const Structure structure : kStructures) {
      for (const Shape shape : kShapes) {
        if (!in_every_shape && shape != kShapes[static_cast<int>(structure) % 3]) continue;
        const System system = make_system(structure, shape, particles);
        for (const double tolerance : kTolerances) {
          SCOPED_TRACE(fmt::format("{} particles, structure {}, shape {}, tolerance {}", particles,
                                   static_cast<int>(structure), static_cast<int>(shape),
                                   tolerance));
          // A placement must be right with either kind of weights.
          compute.product_pins.interpolation =
              ++turn % 2 == 0 ? Interpolation::kStored : Interpolation::kOnTheFly;
          expect_accurate(system, tolerance);
        }
      }
    }
  }
};

TEST_P(Product, MeetsEveryToleranceForAFewParticles) {
  for (const int particles : {1, 2, 11}) expect_accurate_in_every_structure(particles, true);
}

TEST_P(Product, MeetsEveryToleranceInEveryStructureAndBox) {
  expect_accurate_in_every_structure(600, true);
}

TEST_P(Product, MeetsEveryToleranceInALargeSystem) {
  const char* particles = std::getenv("PERRIN_TEST_PARTICLES");
  expect_accurate_in_every_structure(particles != nullptr ? std::atoi(particles) : 5000, false);
}

TEST_P(Product, EveryOrderWorksInBothPrecisions) {
  const System system = make_system(Structure::kSuspension, Shape::kTilted, 500);
  for (const int order : {4, 6, 8}) {
    for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
      compute.product_pins.order = order;
      compute.precision = precision;
      const EngineReport report = expect_accurate(system, order == 4 ? 1e-4 : 1e-5);
      EXPECT_EQ(report.product->plan.order, order);
      EXPECT_EQ(report.precision, precision);
    }
  }
}

TEST_P(Product, ABlockGivesWhatItsColumnsGiveAlone) {
  for (const auto& [columns, giant] :
       {std::pair{2, 1}, {3, 1}, {9, 1}, {16, 1}, {21, 1}, {2, 2}, {21, 2}, {2, 6}, {9, 6}}) {
    const System system = make_system(Structure::kOverlapping, Shape::kOblong,
                                      with_giants(300, giant == 2 ? 2 : 150, giant));
    const Vectors forces = normal_vectors(std::size_t{300} * columns, 2);
    Mobility mobility = mobility_of(system, 1e-3, {columns, 0, {}});
    const Eigen::MatrixXd block = as_matrix(mobility.apply(forces), 300);
    for (int c = 0; c < columns; ++c) {
      const Vectors alone = mobility.apply(std::span(forces).subspan(std::size_t{300} * c, 300));
      EXPECT_LT((block.col(c) - as_matrix(alone, 300)).lpNorm<Eigen::Infinity>(), 2e-5) << c;
    }
  }
}

TEST_P(Product, HoldsForTheUsersOwnForcesOnALattice) {
  Vectors sites;
  for (int i = 0; i < 512; ++i) sites.push_back(2.1 * Vec3i{i / 64, i / 8 % 8, i % 8}.as<double>());
  const System system = unit_spheres(Box::cube(8 * 2.1), sites);
  const Vectors gravity(512, {0, 0, -3});
  Mobility mobility = mobility_of(system, 1e-3, {1, 0, gravity});
  EXPECT_LE(mobility_error(system, gravity, mobility.apply(gravity), 1e-6), 1e-3);
}

TEST_P(Product, HoldsInAwkwardBoxes) {
  const Box thin = Box::with_edges({60, 50, 2.2});
  const Box sheared({{20, 0, 0}, {207, 20, 0}, {-93, 45, 20}});
  const Box vast = Box::cube(1e5);
  for (const Box& box : {thin, sheared, vast}) {
    Vectors positions = scattered(box, 200, 3);
    positions[1] = positions[0];
    positions[2] = positions[0] + Vec3d{2.5, 0, 0} + box.cartesian({7, -300, 12});
    for (const double tolerance : {1e-3, 1e-6})
      expect_accurate(unit_spheres(box, positions), tolerance);
  }
}

TEST_P(Product, DoesNotDependOnTheUnits) {
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 200);
  const Vectors forces = normal_vectors(200, 4);
  Vectors positions;
  Vectors tiny_forces;
  for (const Vec3d x : system.positions) positions.push_back(2e-9 * x);
  for (const Vec3d f : forces) tiny_forces.push_back(1e-45 * f);
  Mobility mobility(machine, {system.box.scaled(2e-9), 2e-9, 1e-3}, positions, {}, compute, {},
                    notes.notifier());
  Vectors velocities = mobility.apply(tiny_forces);
  for (Vec3d& u : velocities) u = 1e45 / stokes_mobility(2e-9, 1e-3) * u;
  EXPECT_LE(mobility_error(system, forces, velocities, 1e-6), 1e-3);
}

TEST_P(Product, KeepsToPinsThatAreAccurate) {
  compute.product_pins = {6.5, 11, Vec3i{30, 27, 35}, 6, Interpolation::kStored};
  const EwaldPlan plan =
      expect_accurate(make_system(Structure::kSuspension, Shape::kCubic, 500), 1e-3).product->plan;
  EXPECT_EQ(plan,
            (EwaldPlan{6.5, 11, {30, 27, 35}, 6, Interpolation::kStored, Precision::kSingle}));
}

TEST_P(Product, RefusesPinsThatMissWithTheErrorTheyGive) {
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 500);
  compute.product_pins = {5, 10, Vec3i{16, 16, 16}, 4, std::nullopt};
  const double error = mobility_of(system, 1e-2).report().mobility_error.value();
  EXPECT_GT(error, 2e-3);
  const std::string message = refusal([&] { mobility_of(system, 1e-3); });
  const std::size_t figure = message.find("an error of ");
  ASSERT_NE(figure, std::string::npos) << message;
  EXPECT_NEAR(std::stod(message.substr(figure + 12)) / error, 1, 0.05);
}

TEST_P(Product, RefusesSinglePrecisionForATightTolerance) {
  compute.precision = Precision::kSingle;
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 10);
  EXPECT_TRUE(mentions(refusal([&] { mobility_of(system, 1e-7); }), {"single", "double"}));
}

TEST_P(Product, MeetsEveryToleranceInMixtures) {
  int turn = 0;
  for (const auto& radii : {graded_radii(400, 0.5, 1), graded_radii(400, 0.3, 3),
                            with_giants(400, 2, 10), with_giants(9, 4, 5)}) {
    for (const Structure structure : {Structure::kSuspension, Structure::kOverlapping}) {
      const System system = make_system(structure, kShapes[++turn % 3], radii);
      for (const double tolerance : kTolerances) {
        SCOPED_TRACE(fmt::format("system {}, tolerance {}", turn, tolerance));
        compute.product_pins.interpolation =
            turn % 2 == 0 ? Interpolation::kStored : Interpolation::kOnTheFly;
        expect_accurate(system, tolerance);
      }
    }
  }
}

TEST_P(Product, AFewLargeSpheresLeaveTheCutoffShort) {
  for (const Structure structure : {Structure::kSuspension, Structure::kOverlapping}) {
    System system = make_system(structure, Shape::kTilted, with_giants(3000, 1000, 10));
    system.own_radii[1000] = 6;
    if (structure == Structure::kOverlapping) {
      system.positions[1] = system.positions[1000] = system.positions[0];
    }
    for (const double tolerance : {1e-3, 1e-6}) {
      const EwaldPlan without =
          mobility_of(unit_spheres(system.box, system.positions), tolerance).report().product->plan;
      EXPECT_LT(expect_accurate(system, tolerance).product->plan.cutoff, 1.3 * without.cutoff);
    }
  }
}

TEST_P(Product, MeetsEveryToleranceInOpenSpace) {
  for (const auto& radii : {std::vector<double>(1, 2), std::vector<double>(333, 1),
                            graded_radii(333, 0.2, 2), with_giants(7, 3, 10)}) {
    System system = make_system(Structure::kOverlapping, Shape::kOpen, radii);
    system.positions.back() = system.positions.front();
    for (Vec3d& position : system.positions) position += {1e6, -3e5, 0};
    const std::size_t count = radii.size();
    const Vectors forces = normal_vectors(count * 19, 5);
    for (const double tolerance : kTolerances) {
      for (const int columns : {1, 19}) {
        Mobility mobility = mobility_of(system, tolerance, {columns, 0, {}});
        EXPECT_LE(mobility_error(system, forces, mobility.apply(forces), 1e-12), tolerance)
            << count;
      }
    }
  }
}

PERRIN_ON_EVERY_STAND(Product);

}  // namespace
}  // namespace perrin
