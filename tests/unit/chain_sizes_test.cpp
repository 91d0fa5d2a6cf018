#include "app/analysis/chain_sizes.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <utility>

#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

System bonded(Vectors positions, const std::vector<int>& ends) {
  System system = unit_spheres(Box::cube(9), std::move(positions));
  system.topology.links[0] = {"bonds", 2, ends, std::vector<int>(ends.size() / 2), {"bond"}};
  return system;
}

std::vector<double> sizes_of(const System& system) {
  return ChainSizes(system).measure(system.box, system.positions);
}

TEST(ChainSizes, FollowAWrappedChainInAnyOrderAcrossTheBox) {
  const System rod = bonded({{1, 0, 0}, {7, 0, 0}, {7, 9, 0}, {4, 0, 0}}, {3, 0, 1, 0, 2, 3});
  EXPECT_THAT(sizes_of(rod), ElementsAre(DoubleEq(std::sqrt(11.25)), DoubleEq(9)));
}

TEST(ChainSizes, RingsAndStarsHaveNoEnds) {
  const Vectors square{{0, 0, 0}, {2, 0, 0}, {2, 2, 0}, {0, 2, 0}};
  for (const std::vector<int>& ends :
       {std::vector{0, 1, 1, 2, 2, 3, 3, 0}, std::vector{0, 1, 0, 2, 0, 3}}) {
    EXPECT_THAT(ChainSizes(bonded(square, ends)).names(), ElementsAre("radius_of_gyration"));
    EXPECT_THAT(sizes_of(bonded(square, ends)), ElementsAre(DoubleEq(std::sqrt(2))));
  }
}

TEST(ChainSizes, LeaveOutANetworkThatSpansTheBox) {
  const System system =
      bonded({{0, 0, 0}, {3, 0, 0}, {6, 0, 0}, {0, 4, 0}, {0, 4, 2}}, {0, 1, 1, 2, 2, 0, 3, 4});
  EXPECT_THAT(sizes_of(system), ElementsAre(DoubleEq(1), DoubleEq(2)));
}

}  // namespace
}  // namespace perrin
