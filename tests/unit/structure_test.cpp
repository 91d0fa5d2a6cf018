#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include "app/analysis/hydrodynamic_function.hpp"
#include "app/analysis/pair_distribution.hpp"
#include "app/analysis/structure_factor.hpp"
#include "core/ewald/exact_sum.hpp"

namespace perrin {
namespace {

using std::numbers::pi;
const Box kTilted({{9, 0, 0}, {14, 7, 0}, {-3, 2, 5}});

std::vector<Vec3d> ideal_gas(const Box& box, int particles, std::mt19937& random) {
  std::uniform_real_distribution<double> anywhere(-40, 40);
  std::vector<Vec3d> positions(particles);
  for (Vec3d& r : positions) {
    r = box.cartesian({anywhere(random), anywhere(random), anywhere(random)});
  }
  return positions;
}

/// Rock salt with a spacing of 3, in a cube of edge 12 that is given by skewed vectors.
struct Salt {
  Box box{{{12, 0, 0}, {24, 12, 0}, {0, -12, 12}}};
  std::vector<Vec3d> positions;
  std::vector<int> type_of;

  Salt() {
    for (int i = 0; i < 64; ++i) {
      const Vec3i site{i % 4, i / 4 % 4, i / 16};
      positions.push_back(3.0 * site.as<double>() - Vec3d{1e-25, 0, 1.2e5});
      type_of.push_back((site.x + site.y + site.z) % 2);
    }
  }
};

/// The points must scatter about `expected` as their errors say.
void expect_flat(const std::vector<Estimate>& values, double expected) {
  double squares = 0;
  for (const Estimate& point : values) {
    squares += std::pow((point.value - expected) / point.error.value(), 2);
    EXPECT_LT(point.error.value(), 0.2);
  }
  const auto points = static_cast<double>(values.size());
  EXPECT_NEAR(squares / points, 1.1, 4.5 * std::sqrt(2 / points));
}

std::size_t nearest(const Curves& curves, double x) {
  return std::ranges::min_element(curves.x, {}, [x](double at) { return std::abs(at - x); }) -
         curves.x.begin();
}

// With so few particles, N^2 in place of N (N - 1) would be 10% off. The box is 4.6 wide.
TEST(PairDistribution, IsOneForASmallIdealGasFarBeyondHalfTheBox) {
  std::vector<int> type_of(30);
  std::fill_n(type_of.begin(), 10, 2);
  PairDistribution pairs(8, 20, type_of, 3);
  std::mt19937 random(1);
  for (int frame = 0; frame < 2000; ++frame) pairs.add(kTilted, ideal_gas(kTilted, 30, random));

  const Curves g = pairs.values();
  ASSERT_EQ(g.by_pair.size(), 3);
  EXPECT_EQ(g.by_pair[1].second, 2);
  expect_flat(g.all, 1);
  for (const PairCurve& pair : g.by_pair) expect_flat(pair.values, 1);
}

TEST(PairDistribution, CountsTheNeighboursOfALattice) {
  const Salt salt;
  PairDistribution pairs(5.6, 8, salt.type_of, 2);
  pairs.add(salt.box, salt.positions);
  const Curves g = pairs.values();
  const auto neighbours = [&](const std::vector<Estimate>& values, double others, int bin) {
    const double shell = 4 * pi / 3 * std::pow(0.7, 3) * (3 * bin * (bin + 1) + 1);
    return values[bin].value * others / salt.box.volume() * shell;
  };
  const std::vector<double> like{0, 0, 0, 0, 0, 0, 12, 0};
  const std::vector<double> unlike{0, 0, 0, 0, 6, 0, 0, 8};
  for (int bin = 0; bin < 8; ++bin) {
    EXPECT_NEAR(g.x[bin], 0.7 * bin + 0.35, 1e-12);
    EXPECT_NEAR(neighbours(g.all, 63, bin), like[bin] + unlike[bin], 1e-10);
    EXPECT_NEAR(neighbours(g.by_pair[0].values, 31, bin), like[bin], 1e-10);
    EXPECT_NEAR(neighbours(g.by_pair[1].values, 32, bin), unlike[bin], 1e-10);
  }
}

TEST(PairDistribution, HasNoPartialsForHundredsOfTypes) {
  std::vector<int> type_of(300);
  std::iota(type_of.begin(), type_of.end(), 0);
  std::mt19937 random(2);
  PairDistribution pairs(2, 1, type_of, 300);
  pairs.add(kTilted, ideal_gas(kTilted, 300, random));
  EXPECT_NEAR(pairs.values().all[0].value, 1, 0.06);
  EXPECT_TRUE(pairs.values().by_pair.empty());
}

TEST(WaveShells, ListOneOfEachOppositePair) {
  // The shells end at 1.1, 2.2 and 3.3 times the lowest wave number.
  std::map<int, int> sizes;
  for (const Wave& wave : WaveShells(Salt().box, 3.3 * 2 * pi / 12, 3).draw(1000)) {
    ++sizes[wave.shell];
  }
  EXPECT_EQ(sizes, (std::map<int, int>{{0, 3}, {1, 6 + 4 + 3}, {2, 12 + 12 + 6 + 15 + 12}}));
}

TEST(WaveShells, SampleAHugeBoxEvenly) {
  const std::vector<Wave> waves = WaveShells(Box::with_edges({1e5, 3e5, 2e4}), 10, 5).draw(2000);
  ASSERT_EQ(waves.size(), 5 * 2000);
  Vec3d squares{};
  for (const Wave& wave : waves) {
    EXPECT_NEAR(norm(wave.q), 2 * wave.shell + 1, 1);
    for (int axis = 0; axis < 3; ++axis) squares[axis] += std::pow(wave.q[axis] / norm(wave.q), 2);
  }
  for (int axis = 0; axis < 3; ++axis) EXPECT_NEAR(squares[axis] / 1e4, 1 / 3.0, 0.012);
}

TEST(StructureFactor, IsOneForAnIdealGasInABoxOfAnySize) {
  for (const Box& box : {kTilted, kTilted.scaled(1e4)}) {
    std::vector<int> type_of(300);
    std::fill_n(type_of.begin(), 45, 1);
    StructureFactor structure(WaveShells(box, 6, 30), type_of, 2);
    std::mt19937 random(3);
    for (int frame = 0; frame < 70; ++frame) structure.add(box, ideal_gas(box, 300, random), 3);
    const Curves s = structure.values();
    EXPECT_GT(s.x.size(), 20);
    expect_flat(s.all, 1);
    expect_flat(s.by_pair[1].values, 0);
    expect_flat(s.by_pair[2].values, 1);
  }
}

TEST(StructureFactor, HasALatticesPeaksAndNothingElse) {
  const Salt salt;
  StructureFactor structure(WaveShells(salt.box, 2.2, 100), salt.type_of, 2);
  structure.add(salt.box, salt.positions, 1000);
  const Curves s = structure.values();
  const std::size_t cubic = nearest(s, 2 * pi / 3);
  for (std::size_t point = 0; point < s.x.size(); ++point) {
    EXPECT_NEAR(s.all[point].value, point == cubic ? 64 : 0, 1e-4);
  }
  // Here the two types scatter in opposite phase.
  const std::size_t superlattice = nearest(s, std::sqrt(3) * pi / 3);
  EXPECT_NEAR(s.by_pair[0].values[superlattice].value, 32, 1e-4);
  EXPECT_NEAR(s.by_pair[1].values[superlattice].value, -32, 1e-4);
}

// At a reciprocal lattice vector every sphere is pushed alike, which is settling.
TEST(HydrodynamicFunction, IsTheSettlingSpeedOfALatticeAtItsPeak) {
  const Salt salt;
  std::vector<int> all(64);
  std::iota(all.begin(), all.end(), 0);
  HydrodynamicFunction function(WaveShells(salt.box, 2.1, 100), salt.type_of, 2);
  function.add(
      salt.box, salt.positions,
      [&](std::span<const Vec3d> forces) {
        return exact_velocities(salt.box, 1, salt.positions, forces, all, 1e-8);
      },
      1);
  const Curves h = function.values();
  const double phi = 4 * pi / 3 / 27;
  const double settling = 1 - 1.7601188842 * std::cbrt(phi) + phi;
  EXPECT_NEAR(h.all.back().value, settling, 1e-6);
  // Either type alone is a face-centred lattice of half the density.
  const double own = 1 - 1.7917472304 * std::cbrt(phi / 2) + phi / 2;
  EXPECT_NEAR(h.by_pair[0].values.back().value, own, 1e-6);
  EXPECT_NEAR(h.by_pair[1].values.back().value, settling - own, 1e-6);
}

}  // namespace
}  // namespace perrin
