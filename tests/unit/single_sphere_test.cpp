#include "app/analysis/single_sphere.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace perrin {
namespace {

TEST(SingleSphere, TheDefaultFluidGivesAUnitSphereUnitDiffusion) {
  EXPECT_DOUBLE_EQ(stokes_einstein(Fluid{}, 1), 1);
  EXPECT_NEAR(stokes_einstein({.viscosity = 3, .kT = 0.7}, 2.5), 0.0049514871184, 1e-12);
}

TEST(SingleSphere, MobilityInACubeIsHasimotos) {
  for (const double edge : {12.0, 80.0, 1e5}) {
    const double ratio = 2.5 / edge;
    const double expected =
        1 - 2.8372974794806 * ratio + 4 * std::numbers::pi / 3 * std::pow(ratio, 3);
    EXPECT_NEAR(periodic_self_mobility(Box::cube(edge), 2.5), expected, 1e-10);
  }
}

// At this aspect ratio only the long axis has a term in 1/L.
TEST(SingleSphere, MobilityInAnOblongBoxIsTheMeanOfTheAxes) {
  const double length = 2793.3596497;
  EXPECT_NEAR(periodic_self_mobility(Box::with_edges({1000, length, 1000}), 1),
              1 - 8.1711245653 / length / 3, 1e-8);
}

}  // namespace
}  // namespace perrin
