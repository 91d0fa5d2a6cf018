#include "core/ewald/exact_sum.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <limits>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

using std::numbers::pi;
constexpr double kHasimoto = 2.8372974794806;

Box tilted(double edge) { return Box({{1, 0, 0}, {0.4, 0.9, 0}, {-0.3, 0.2, 1.2}}).scaled(edge); }

std::vector<int> first_particles(std::size_t count) {
  std::vector<int> targets(count);
  std::iota(targets.begin(), targets.end(), 0);
  return targets;
}

/// Each component has an rms of 1.
Vectors random_forces(std::size_t count) { return scattered(Box::cube(std::sqrt(12.0)), count, 7); }

Vectors all_velocities(const Box& box, double radius, const Vectors& positions,
                       const Vectors& forces) {
  return exact_velocities(box, radius, positions, forces, first_particles(positions.size()));
}

double rms_difference(std::span<const Vec3d> a, std::span<const Vec3d> b) {
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += dot(a[i] - b[i], a[i] - b[i]);
  return std::sqrt(squares / (3 * static_cast<double>(a.size())));
}

TEST(ExactSum, OneSphereInACubeFollowsHasimoto) {
  for (const double radius : {1.0, 2.5, 1e-9}) {
    for (const double edge : {4.0, 10.0, 1e5}) {
      const Vec3d force{1, -2, 0.5};
      const double mobility = 1 - kHasimoto / edge + 4 * pi / 3 / std::pow(edge, 3);
      const Vectors u = all_velocities(Box::cube(edge * radius), radius, {{radius, 0, 0}}, {force});
      EXPECT_LT(norm(u[0] - mobility * force), 3e-12) << radius << ' ' << edge;
    }
  }
}

TEST(ExactSum, TheMagicOblongBoxHasNoFirstOrderTermAcrossIt) {
  const double length = 1e4;
  for (int along = 0; along < 3; ++along) {
    Vec3d edges = (length / 2.7933596497) * Vec3d{1, 1, 1};
    edges[along] = length;
    const Vec3d u = all_velocities(Box::with_edges(edges), 1, {{0, 0, 0}}, {{1, 1, 1}})[0];
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_NEAR(u[axis], axis == along ? 1 - 8.1711245653 / length : 1, 1e-10);
    }
  }
}

// The modes along the needle add 6 pi / V times the sum of 1 / k^2 - 1 / 3 over k other than 0,
// which is pi L / (2 A) + 2 pi / V and a constant.
TEST(ExactSum, MobilityAcrossANeedleGrowsWithItsLength) {
  const double width = 10;
  const auto remainder = [&](double length) {
    const Box needle = Box::with_edges({length, width, width});
    return all_velocities(needle, 1, {{0, 0, 0}}, {{0, 1, 0}})[0].y -
           (pi * length / 2 + 2 * pi / length) / (width * width);
  };
  EXPECT_NEAR(remainder(1e5), remainder(100), 1e-9);
}

TEST(ExactSum, CubicLatticesSettleAtTheirKnownSpeeds) {
  struct Lattice {
    Vectors sites;
    double coefficient;
  };
  const std::vector<Lattice> lattices{
      {{{0, 0, 0}}, 1.7601188842},
      {{{0, 0, 0}, {0.5, 0.5, 0.5}}, 1.7918585114},
      {{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}, 1.7917472304}};
  const double radius = 0.3;
  for (const auto& [sites, coefficient] : lattices) {
    const double phi = 4 * pi / 3 * std::pow(radius, 3) * static_cast<double>(sites.size());
    const Vec3d expected{0, 0, 1 - coefficient * std::cbrt(phi) + phi};
    // The large cell has enough spheres for many tiles and for the polynomials of distant ones.
    for (const int cells : {1, 20}) {
      Vectors positions;
      for (int n = 0; n < cells * cells * cells; ++n) {
        const Vec3i cell{n % cells, n / cells % cells, n / cells / cells};
        for (const Vec3d site : sites) positions.push_back(cell.as<double>() + site);
      }
      const std::vector targets{0, static_cast<int>(positions.size()) / 3};
      const Vectors forces(positions.size(), {0, 0, 1});
      for (const Vec3d u : exact_velocities(Box::cube(cells), radius, positions, forces, targets)) {
        EXPECT_LT(norm(u - expected), 1e-10) << sites.size() << " sites, " << cells << " cells";
      }
    }
  }
}

TEST(ExactSum, AnOverlappingPairInAHugeBoxHasItsOpenSpaceMobility) {
  const double edge = 1e5;
  const Vec3d u =
      all_velocities(Box::cube(edge), 1, {{0, 0, 0}, {1, 0, 0}}, {{0, 0, 0}, {1, 1, 0}})[0];
  EXPECT_NEAR(u.x, 6 * pi * 0.04310446375405499 - kHasimoto / edge, 1e-12);
  EXPECT_NEAR(u.y, 6 * pi * 0.03813087178243326 - kHasimoto / edge, 1e-12);
}

// The values are from an independent Ewald sum in NumPy. One sphere lies inside another, and one
// crosses its surface.
TEST(ExactSum, AnOverlappingMixtureInATiltedBoxHasItsKnownVelocities) {
  const Vectors known{{0.252100461579, -0.095940777021, 0.067493494634},
                      {0.576762121312, -1.926033328670, 1.601694142822},
                      {1.543057404008, 0.369672421354, 0.048387249941},
                      {-1.055932899022, 1.622815648616, 0.787053894857}};
  const Suspension spheres = Suspension::of_spheres(tilted(15), std::vector{5.0, 0.5, 1.5, 1.0}, 1);
  Vectors u = exact_sum(spheres.box, spheres.radius, spheres.interaction,
                        Vectors{{0, 0, 0}, {0.5, 1, 0}, {4, 1, -2}, {20, -3, 9}},
                        Vectors{{1, 0, 2}, {0, -1, 1}, {3, 1, 0}, {-1, 2, 1}}, first_particles(4));
  for (Vec3d& velocity : u) velocity = 1 / spheres.radius * velocity;
  EXPECT_LT(rms_difference(u, known), 1e-11);
}

TEST(ExactSum, TwoSpheresAtOnePointMoveAsOne) {
  const Vec3d point{1, 2, 3};
  const Vec3d alone = all_velocities(tilted(9), 1, {point}, {{1, 2, 0}})[0];
  for (const Vec3d u : all_velocities(tilted(9), 1, {point, point}, {{1, 0, 0}, {0, 2, 0}})) {
    EXPECT_LT(norm(u - alone), 3e-12);
  }
}

TEST(ExactSum, TheDenseMatrixIsSymmetric) {
  const std::size_t count = 12;
  const Vectors units = unit_forces(count);
  const Vectors m = all_velocities(tilted(6), 1, scattered(tilted(6), count, 1), units);
  ASSERT_EQ(m.size(), units.size());
  for (int i = 0; i < 3 * static_cast<int>(count); ++i) {
    EXPECT_GT(m[i * count + i / 3][i % 3], 0.4);
    for (int j = 0; j < i; ++j) {
      EXPECT_NEAR(m[i * count + j / 3][j % 3], m[j * count + i / 3][i % 3], 1e-12);
    }
  }
}

TEST(ExactSum, OneLatticeInTwoCellsGivesOneResult) {
  const auto sheared = [](double tilt) {
    return Box({{12, 0, 0}, {12 * tilt, 12, 0}, {0, 0, 15}});
  };
  const Vectors positions = scattered(sheared(0), 30, 1);
  const Vectors forces = random_forces(30);
  const Vectors u = all_velocities(sheared(0.6), 1, positions, forces);
  EXPECT_LT(rms_difference(u, all_velocities(sheared(-0.4), 1, positions, forces)), 2e-12);
  EXPECT_LT(rms_difference(u, all_velocities(sheared(50.6), 1, positions, forces)), 2e-12);
}

// The larger cell has other modes and another split, so the halves must fit together.
TEST(ExactSum, ADoubledCellGivesTheSameResult) {
  for (const Box& box : {tilted(8), Box::with_edges({0.7, 20, 30}), Box::with_edges({3, 3, 200})}) {
    Vectors positions = scattered(box, 10, 1);
    Vectors forces = random_forces(10);
    const Vectors u = all_velocities(box, 1, positions, forces);
    const auto [a, b, c] = box.vectors();
    for (int i = 0; i < 10; ++i) {
      positions.push_back(positions[i] + a);
      forces.push_back(Vec3d(forces[i]));
    }
    EXPECT_LT(rms_difference(u, all_velocities(Box({2 * a, b, c}), 1, positions, forces)), 5e-12);
  }
}

TEST(ExactSum, APositionCountsAsItsImageInTheBox) {
  const Box box = Box::cube(8);
  const Vectors forces = random_forces(2);
  const Vectors u = all_velocities(box, 1, {{0, 1, 2}, {3, 1, 1}}, forces);
  for (const double x : {-1e-25, 8.0, 8e4, -8e4}) {
    EXPECT_LT(rms_difference(u, all_velocities(box, 1, {{x, 1, 2}, {3, 1, 1}}, forces)), 1e-12)
        << x;
  }
}

TEST(ExactSum, RowsFollowTheTargetsAndColumnsTheForces) {
  const Vectors positions = scattered(tilted(30), 300, 1);
  const Vectors forces = random_forces(600);
  const Vectors second =
      all_velocities(tilted(30), 1, positions, {forces.begin() + 300, forces.end()});
  const Vectors u = exact_velocities(tilted(30), 1, positions, forces, std::vector{299, 4, 4});
  ASSERT_EQ(u.size(), 6U);
  EXPECT_LT(rms_difference(std::span(u).last(3), Vectors{second[299], second[4], second[4]}),
            2e-12);
}

TEST(ExactSum, KeepsToTheAccuracyAskedFor) {
  const std::size_t count = 6000;
  const Box box = tilted(50);
  const std::vector<int> targets = first_particles(40);
  for (const double spread : {1.0, 0.2, 0.02}) {
    const Vectors positions = scattered(box.scaled(spread), count, 1);
    for (const Vectors& forces : {random_forces(count), Vectors(count, {1, 1, 1})}) {
      const Vectors exact = exact_velocities(box, 1, positions, forces, targets);
      for (const double accuracy : {1e-2, 1e-5, 1e-9}) {
        const Vectors u = exact_velocities(box, 1, positions, forces, targets, accuracy);
        EXPECT_LT(rms_difference(u, exact), accuracy) << "spread " << spread;
        EXPECT_GT(rms_difference(u, exact), 1e-5 * accuracy) << "wasted work at spread " << spread;
      }
    }
  }
}

TEST(ExactSum, ThreadsDoNotChangeABit) {
  const Vectors positions = scattered(tilted(60), 12000, 1);
  const auto on_threads = [&](int threads) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    Vectors u = exact_velocities(tilted(60), 1, positions, random_forces(12000),
                                 first_particles(300), 1e-3);
    omp_set_num_threads(usual);
    return u;
  };
  EXPECT_TRUE(on_threads(1) == on_threads(3));
}

TEST(ExactSum, RefusesArgumentsThatDoNotFit) {
  const Box box = Box::cube(10);
  const Vectors two(2);
  const Vectors lost{{0, 0, 0}, {std::numeric_limits<double>::quiet_NaN(), 0, 0}};
  EXPECT_THROW(exact_velocities(box, 1, two, two, std::vector{2}), std::invalid_argument);
  EXPECT_THROW(exact_velocities(box, 1, two, Vectors(3), std::vector{0}), std::invalid_argument);
  EXPECT_THROW(exact_velocities(box, 1, lost, two, std::vector{0}), std::invalid_argument);
  EXPECT_THROW(exact_velocities(box, 1, two, two, std::vector{0}, 0), std::invalid_argument);
}

TEST(ProbingSources, OfFewParticlesWeighEveryDirectionAlike) {
  for (const int particles : {1, 2, 13}) {
    for (const int components : {1, 3}) {
      const Eigen::MatrixXd all = as_matrix(probing_sources(particles, components), particles);
      const Eigen::MatrixXd used =
          all(Eigen::seq(0, all.rows() - 1, components == 1 ? 3 : 1), Eigen::all);
      EXPECT_TRUE((used * used.transpose() / used.cols()).isIdentity(1e-12)) << particles;
    }
  }
}

}  // namespace
}  // namespace perrin
