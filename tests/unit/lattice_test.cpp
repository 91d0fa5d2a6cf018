#include "app/start/lattice.hpp"

#include <cmath>

#include "app/start/initial_system.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"

namespace perrin {
namespace {

class LatticeTest : public testing::Test {
 protected:
  System start(const std::vector<std::string>& overrides) {
    constexpr const char* kConfig =
        "{box: {size: 12}, particles: {lattice: fcc, types: {A: {radius: 1, count: 108}}}, run: "
        "{dt: 1, steps: 1, seed: 1}}";
    return make_initial_system(parse_config(kConfig, overrides), notes.notifier());
  }
  std::string refusal_of(const std::vector<std::string>& overrides) {
    return refusal([&] { start(overrides); });
  }

  Notes notes;
};

void expect_shell(const System& system, double distance, int neighbours) {
  for (const Vec3d here : system.positions) {
    int within = 0;
    int on_shell = 0;
    for (const Vec3d there : system.positions) {
      const Vec3d s = system.box.fractional(there - here);
      const double r =
          norm(system.box.cartesian(s - Vec3d{std::round(s.x), std::round(s.y), std::round(s.z)}));
      within += static_cast<int>(r < distance - 1e-9);
      on_shell += static_cast<int>(std::abs(r - distance) <= 1e-9);
    }
    ASSERT_EQ(within, 1);
    ASSERT_EQ(on_shell, neighbours);
  }
}

TEST_F(LatticeTest, EverySiteHasItsNearestNeighbours) {
  expect_shell(start({"particles.lattice=sc", "particles.types.A.count=27"}), 4, 6);
  expect_shell(start({"particles.lattice=bcc", "particles.types.A.count=54"}), std::sqrt(12), 8);
  expect_shell(start({}), std::sqrt(8), 12);
  expect_shell(start({"box.size=[24, 12, 16]", "particles.types.A.count=288"}), std::sqrt(8), 12);
  expect_shell(start({"box.volume_fraction=0.740480489693"}), 2, 12);
  EXPECT_EQ(notes.text, "");
}

TEST_F(LatticeTest, TypesAreMixed) {
  const System system =
      start({"particles.types.A.count=54", "particles.types.B={radius: 1, count: 54}"});
  expect_shell(system, std::sqrt(8), 12);
  Vec3d apart{};
  for (int i = 0; i < 54; ++i) apart += 1.0 / 54 * (system.positions[i] - system.positions[i + 54]);
  EXPECT_LT(norm(apart), 3);  // slabs would be 5 apart
}

TEST_F(LatticeTest, OverlapAndStrainGetANote) {
  start({"box.volume_fraction=0.75"});
  EXPECT_TRUE(mentions(notes.text, {"overlap", "0.7405"}));
  start({"box.size=[12, 12, 12.24]"});
  EXPECT_TRUE(mentions(notes.text, {"stretched by 2%"}));
}

TEST_F(LatticeTest, WhatDoesNotFitIsRefusedWithWhatWould) {
  EXPECT_TRUE(mentions(refusal_of({"particles.types.A.count=100"}),
                       {"particles.lattice", "32 (2 x 2 x 2 cells) or 108 (3 x 3 x 3 cells)"}));
  EXPECT_TRUE(mentions(refusal_of({"particles.types.A.count=1"}), {"count 4 (1 x 1 x 1 cells)"}));
  EXPECT_TRUE(mentions(refusal_of({"box.size=[12, 12, 18]"}),
                       {"48 (2 x 2 x 3 cells) or 384 (4 x 4 x 6 cells)"}));
  EXPECT_TRUE(
      mentions(refusal_of({"box.vectors=[[12, 0, 0], [1, 12, 0], [0, 0, 12]]"}), {"right angles"}));
  EXPECT_TRUE(mentions(refusal_of({"particles.lattice=hcp"}), {"particles.lattice", "'hcp'"}));
}

}  // namespace
}  // namespace perrin
