#include "core/math/box.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/errors.hpp"

namespace perrin {
namespace {

Box triclinic() { return Box({{4, 0.5, -1}, {1, 5, 0.3}, {-2, 1, 7}}); }

std::array<double, 3> sorted_lengths(const Box& box) {
  std::array lengths{box.lengths().x, box.lengths().y, box.lengths().z};
  std::sort(lengths.begin(), lengths.end());
  return lengths;
}

TEST(Box, TiltShortensAWidthAndKeepsTheVolume) {
  const Box box({{10, 0, 0}, {3, 4, 0}, {0, 0, 2}});
  EXPECT_DOUBLE_EQ(box.volume(), 80);
  EXPECT_LT(norm(box.lengths() - Vec3d{10, 5, 2}), 1e-14);
  EXPECT_LT(norm(box.widths() - Vec3d{8, 4, 2}), 1e-14);
}

TEST(Box, ReciprocalVectorsAreDualInEitherHandedness) {
  const Basis<double> v = triclinic().vectors();
  for (const Box& box : {Box(v), Box({v.b, v.a, v.c})}) {
    EXPECT_NEAR(box.volume(), 124, 1e-12);
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        EXPECT_NEAR(dot(box.reciprocal()[i], box.vectors()[j]), i == j ? 1 : 0, 1e-15);
      }
    }
  }
}

TEST(Box, FractionalUndoesCartesian) {
  const Vec3d fraction{0.25, -3.5, 12};
  EXPECT_LT(norm(triclinic().fractional(triclinic().cartesian(fraction)) - fraction), 1e-13);
}

TEST(Box, ScalesToNanometres) {
  EXPECT_NEAR(triclinic().scaled(1e-9).volume() * 1e27, triclinic().volume(), 1e-11);
}

TEST(Box, RefusesVectorsThatEncloseNoVolume) {
  EXPECT_THROW(Box::with_edges({1, 0, 1}), InputError);
  EXPECT_THROW(Box({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), InputError);
  EXPECT_THROW(Box::cube(std::numeric_limits<double>::infinity()), InputError);
  EXPECT_THROW(Box::cube(std::numeric_limits<double>::quiet_NaN()), InputError);
}

TEST(Box, RefusesASlenderLatticeHoweverItIsSpanned) {
  EXPECT_EQ(Box::from_input({{1e5, 0, 0}, {0, 1, 0}, {0, 0, 1}}).volume(), 1e5);
  EXPECT_EQ(Box::from_input({{1, 0, 0}, {1e6, 1, 0}, {0, 0, 1}}).volume(), 1);
  EXPECT_THROW(Box::from_input({{1.1e5, 0, 0}, {0, 1, 0}, {0, 0, 1}}), InputError);
  EXPECT_THROW(Box::from_input({{1, 0, 0}, {1, 1e-6, 0}, {0, 0, 1}}), InputError);
}

TEST(Box, ReductionUndoesManyShears) {
  Basis<double> v = Box::with_edges({3, 4, 5}).vectors();
  v.b += 17 * v.a;
  v.c += 6 * v.b - 40 * v.a;
  v.a += 2 * v.c;
  EXPECT_EQ(sorted_lengths(Box(v).reduced()), (std::array{3.0, 4.0, 5.0}));
}

TEST(Box, ReductionFindsAShortSumOfAllThreeVectors) {
  // No vector is shortened by one other alone, but a + b + c = (0, 0, 1).
  const Box box({{10, 0, 0}, {-5, 9, 0}, {-5, -9, 1}});
  const Box reduced = box.reduced();
  EXPECT_DOUBLE_EQ(sorted_lengths(reduced)[0], 1);
  EXPECT_DOUBLE_EQ(reduced.volume(), box.volume());
  for (int i = 0; i < 3; ++i) {
    const Vec3d s = box.fractional(reduced.vectors()[i]);
    EXPECT_LT(norm(s - Vec3d{std::round(s.x), std::round(s.y), std::round(s.z)}), 1e-12);
  }
}

}  // namespace
}  // namespace perrin
