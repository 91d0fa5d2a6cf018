#include "app/start/packing.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>
#include <complex>
#include <numbers>
#include <random>
#include <string>

#include "core/errors.hpp"

namespace perrin {
namespace {

using Radii = std::vector<double>;
using Vectors = std::vector<Vec3d>;

using std::numbers::pi;

Box filled_to(double fraction, const Radii& radii, const Box& shape = Box::cube(1)) {
  double volume = 0;
  for (const double radius : radii) volume += 4 * pi / 3 * std::pow(radius, 3);
  return shape.scaled(std::cbrt(volume / fraction / shape.volume()));
}

Vec3d nearest_image(const Box& box, Vec3d d) {
  const Vec3d s = box.fractional(d);
  return d - box.cartesian({std::rint(s.x), std::rint(s.y), std::rint(s.z)});
}

/// Pairs that are nearer than `scale` times contact, by trying every pair and every image.
int count_pairs(const Box& box, const Radii& radii, const Vectors& positions, double scale) {
  const double reach = 2 * scale * *std::max_element(radii.begin(), radii.end());
  Vec3i most{};
  for (int axis = 0; axis < 3; ++axis) {
    most[axis] = static_cast<int>(std::floor(reach / box.widths()[axis] + 0.5));
  }
  Vectors shifts;
  for (int i = -most.x; i <= most.x; ++i) {
    for (int j = -most.y; j <= most.y; ++j) {
      for (int k = -most.z; k <= most.z; ++k) {
        shifts.push_back(box.cartesian(Vec3i{i, j, k}.as<double>()));
      }
    }
  }
  int pairs = 0;
  for (std::size_t i = 0; i < radii.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Vec3d d = nearest_image(box, positions[i] - positions[j]);
      for (const Vec3d shift : shifts) {
        pairs += static_cast<int>(norm(d + shift) < scale * (radii[i] + radii[j]));
      }
    }
  }
  return pairs;
}

void expect_packs(const Box& box, const Radii& radii) {
  const Vectors positions = pack_at_random(box, radii, 1);
  ASSERT_EQ(positions.size(), radii.size());
  EXPECT_EQ(count_pairs(box, radii, positions, 1), 0);
  for (const Vec3d position : positions) {
    const Vec3d s = box.fractional(position);
    ASSERT_TRUE(s.x >= 0 && s.x < 1 && s.y >= 0 && s.y < 1 && s.z >= 0 && s.z < 1);
  }
}

void expect_refusal(const Box& box, const Radii& radii, const std::string& cause) {
  try {
    pack_at_random(box, radii, 1);
    ADD_FAILURE() << "packed in spite of: " << cause;
  } catch (const InputError& error) {
    EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
  }
}

Vectors add_one_by_one(const Box& box, std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> uniform;
  Vectors added;
  while (added.size() < count) {
    const Vec3d trial = box.cartesian({uniform(engine), uniform(engine), uniform(engine)});
    const auto overlaps = [&](Vec3d other) { return norm(nearest_image(box, trial - other)) < 2; };
    if (std::none_of(added.begin(), added.end(), overlaps)) added.push_back(trial);
  }
  return added;
}

TEST(Packing, FillsCubicOblongAndTiltedBoxes) {
  const Radii radii(700, 2.5e-9);
  for (const Box& shape :
       {Box::cube(1), Box::with_edges({1, 2, 9}), Box({{1, 0, 0}, {2.6, 1, 0}, {-0.4, 0.5, -1}})}) {
    for (const double fraction : {0.01, 0.3, 0.31, 0.6}) {
      SCOPED_TRACE(fraction);
      expect_packs(filled_to(fraction, radii, shape), radii);
    }
  }
}

TEST(Packing, FillsBoxesSoSmallThatImagesTouch) {
  for (const int count : {1, 2, 3, 5, 8, 13}) {
    SCOPED_TRACE(count);
    const Radii radii(count, 1);
    expect_packs(filled_to(0.3, radii), radii);
    expect_packs(filled_to(0.45, radii, Box({{1, 0, 0}, {0.3, 1, 0}, {0.2, 0.4, 1}})), radii);
  }
  expect_packs(filled_to(0.6, Radii(30, 1)), Radii(30, 1));
  expect_packs(Box::cube(2), {1});
  expect_packs(Box::with_edges({2.1, 40, 40}), Radii(350, 1));
  expect_packs(Box::with_edges({2, 2, 700}), Radii(200, 1));
}

TEST(Packing, FillsHugeDiluteBoxes) {
  expect_packs(Box::cube(1e5), Radii(10, 1));
  expect_packs(Box::with_edges({3, 1e7, 1e7}), Radii(100, 1));
}

TEST(Packing, PacksMixtures) {
  Radii few_giants(1500, 1);
  few_giants[700] = few_giants[1499] = 7;
  Radii all_different(600);
  for (int i = 0; i < 600; ++i) all_different[i] = 0.3 + 0.003 * i;
  for (const Radii& radii : {few_giants, all_different}) {
    expect_packs(filled_to(0.3, radii), radii);
    expect_packs(filled_to(0.6, radii), radii);
  }
}

TEST(Packing, HasTheNearContactsOfSequentialAddition) {
  const Radii radii(300, 1);
  const Box box = filled_to(0.25, radii);
  double packed = 0;
  double sequential = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    packed += count_pairs(box, radii, pack_at_random(box, radii, seed), 1.1);
    sequential += count_pairs(box, radii, add_one_by_one(box, radii.size(), seed), 1.1);
  }
  EXPECT_NEAR(packed, sequential, 4 * std::sqrt(2 * sequential));
}

TEST(Packing, DensePackingHasNoBraggPeak) {
  const Radii radii(500, 1);
  const Box box = filled_to(0.6, radii);
  const Vectors positions = pack_at_random(box, radii, 1);
  for (int n = 1; n < 11 * 11 * 11; ++n) {
    const Vec3d mode = Vec3i{n % 11, n / 11 % 11, n / 121}.as<double>();
    std::complex<double> sum;
    for (const Vec3d p : positions) sum += std::polar(1.0, 2 * pi * dot(mode, box.fractional(p)));
    // The structure factor of a glass peaks near 4, and that of a crystal at N.
    ASSERT_LT(std::norm(sum) / 500, 50);
  }
}

TEST(Packing, NeighboursInOrderAreNotNeighboursInSpace) {
  const Radii radii(3000, 1);
  for (const double fraction : {0.2, 0.5}) {
    const Box box = filled_to(fraction, radii);
    const Vectors positions = pack_at_random(box, radii, 1);
    double squares = 0;
    for (std::size_t i = 1; i < radii.size(); ++i) {
      const Vec3d step = box.fractional(positions[i] - positions[i - 1]);
      squares += dot(step, step);
    }
    EXPECT_NEAR(squares / 2999, 0.5, 0.03);  // 1/6 along each axis for independent points
  }
}

TEST(Packing, DependsOnTheSeedAndNotOnTheThreads) {
  const Radii radii(6000, 1);
  const auto pack = [&](double fraction, std::uint64_t seed, int threads) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    Vectors positions = pack_at_random(filled_to(fraction, radii), radii, seed);
    omp_set_num_threads(usual);
    return positions;
  };
  EXPECT_TRUE(pack(0.2, 1, 1) == pack(0.2, 1, 3));
  EXPECT_TRUE(pack(0.55, 1, 1) == pack(0.55, 1, 3));
  EXPECT_FALSE(pack(0.2, 1, 1) == pack(0.2, 1 + (std::uint64_t{1} << 32), 1));
}

TEST(Packing, SaysWhyItCannotBeDone) {
  expect_refusal(filled_to(0.601, Radii(100, 1)), Radii(100, 1), "0.601");
  expect_refusal(Box::with_edges({1.9, 50, 50}), Radii(10, 1), "own image");
  expect_refusal(Box({{50, 0, 0}, {49, 1, 0}, {0, 0, 50}}), Radii(10, 1), "own image");
  expect_refusal(Box::cube(10), {1, 0}, "positive radius");
  // Three spheres in a periodic cube fill at most 0.555 of it.
  expect_refusal(filled_to(0.59, Radii(3, 1)), Radii(3, 1), "jam");
}

}  // namespace
}  // namespace perrin
