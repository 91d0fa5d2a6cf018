#include <numbers>

#include "app/start/initial_system.hpp"
#include "tests/support/input_files.hpp"

namespace perrin {
namespace {

using Overrides = std::vector<std::string>;

constexpr double kUnitSphere = 4 * std::numbers::pi / 3;
constexpr const char* kTiltedFile = "2\nLattice=\"10 0 0 5 10 0 0 0 20\"\nA 1 2 3\nA -40 0 0\n";

class StartTest : public InputFilesTest {
 protected:
  System packed(const Overrides& overrides) {
    return build(
        "box: {volume_fraction: 0.2}\nparticles:\n  types:\n    A: {radius: 1, count: 30}\n    B: "
        "{radius: 2, count: 5}\n",
        overrides);
  }

  System from_file(const std::string& xyz, const Overrides& overrides = {}) {
    write("start.xyz", xyz);
    return build("particles: {file: start.xyz, types: {A: {radius: 1}}}\n", overrides);
  }

  std::string refusal_of(const std::string& xyz, const Overrides& overrides = {}) {
    return refusal([&] { from_file(xyz, overrides); });
  }

  /// Of the last system that was built.
  [[nodiscard]] const std::string& notes() const { return notes_; }

 private:
  System build(const std::string& yaml, const Overrides& overrides) {
    notes_.clear();
    const auto file =
        write("run.yaml", yaml + "hydrodynamics: {model: none}\nrun: {dt: 1, steps: 1, seed: 1}");
    return make_initial_system(load_config(file, overrides),
                               [&](const std::string& note) { notes_ += note + "\n"; });
  }

  std::string notes_;
};

TEST_F(StartTest, PacksTypesInOrderToTheVolumeFraction) {
  const System system = packed({});
  EXPECT_NEAR(system.box.volume(), (30 + 5 * 8) * kUnitSphere / 0.2, 1e-9);
  ASSERT_EQ(system.positions.size(), 35U);
  EXPECT_EQ(system.types.at(system.type_of.at(29)).name, "A");
  EXPECT_EQ(system.types.at(system.type_of.at(30)).radius, 2);
  EXPECT_TRUE(packed({}).positions == system.positions);
  EXPECT_FALSE(packed({"run.seed=2"}).positions == system.positions);
  EXPECT_EQ(packed({"box.size=[20, 30, 40]"}).box.volume(), 24000);
}

TEST_F(StartTest, APackingThatFailsPointsAtTheBox) {
  EXPECT_TRUE(mentions(refusal([&] { packed({"particles.types.A.radius=1e200"}); }),
                       {"run.yaml:1: box.volume_fraction: "}));
  EXPECT_TRUE(mentions(refusal([&] { packed({"box.volume_fraction=0.7"}); }),
                       {"--set box.volume_fraction=0.7: "}));
  EXPECT_TRUE(mentions(refusal([&] { packed({"box.size=5"}); }), {"--set box.size=5: "}));
}

TEST_F(StartTest, TakesTheFilesBoxAndDoesNotWrap) {
  const System system = from_file(kTiltedFile);
  EXPECT_TRUE(system.box.vectors().b == (Vec3d{5, 10, 0}));
  EXPECT_EQ(system.positions.at(1).x, -40);
  EXPECT_EQ(notes(), "");
}

TEST_F(StartTest, TheConfigurationsBoxWinsWithANote) {
  const System system = from_file(kTiltedFile, {"box.size=30"});
  EXPECT_EQ(system.box.volume(), 27000);
  EXPECT_EQ(system.positions.at(1).x, -40);
  EXPECT_TRUE(mentions(notes(), {"start.xyz", "instead of this file's"}));
}

TEST_F(StartTest, AVolumeFractionScalesTheFilesBoxAndPositions) {
  const System system = from_file(kTiltedFile, {"box.volume_fraction=0.1"});
  EXPECT_NEAR(system.box.volume(), 2 * kUnitSphere / 0.1, 1e-12);
  EXPECT_NEAR(norm(system.box.fractional(system.positions.at(0)) - Vec3d{0, 0.2, 0.15}), 0, 1e-14);
  EXPECT_TRUE(mentions(notes(), {"scaled by 0.347293"}));
}

TEST_F(StartTest, AVolumeFractionPutsAPlainFileInACube) {
  const System system = from_file("1\n\nA 1 2 3\n", {"box.volume_fraction=0.1"});
  EXPECT_NEAR(system.box.lengths().z, 3.4729314, 1e-7);
  EXPECT_EQ(system.positions.at(0).z, 3);
  EXPECT_TRUE(mentions(notes(), {"cube of edge 3.47293"}));
}

TEST_F(StartTest, RefusesAFrameThatHasBlownUp) {
  const std::string first = "2\nLattice=\"10 0 0 0 10 0 0 0 10\"\nA 0 0 0\n";
  EXPECT_EQ(from_file(first + "A 5 -9e9 5\n").positions[1].y, -9e9);
  EXPECT_TRUE(mentions(refusal_of(first + "A 5 -1e40 5\n"),
                       {"start.xyz: particle 1", "1e+39 boxes from the origin"}));
}

TEST_F(StartTest, RefusesAFileWithoutAUsableBox) {
  const std::string slab = "1\nLattice=\"9 0 0 0 9 0 0 0 9\" pbc=\"T T F\"\nA 0 0 0\n";
  const std::string flat = "1\nLattice=\"9 0 0 0 9 0 0 0 0\"\nA 0 0 0\n";
  EXPECT_TRUE(mentions(refusal_of("1\n\nX 0 0 0\n"), {"run.yaml: box: missing", "Lattice"}));
  EXPECT_EQ(notes(), "");
  EXPECT_TRUE(mentions(refusal_of(slab), {"start.xyz:2: pbc", "not supported"}));
  EXPECT_TRUE(mentions(refusal_of(flat), {"start.xyz:2: Lattice", "no volume"}));
  EXPECT_TRUE(mentions(refusal_of("1\nLattice=\"9 0 0 0 9 0 0 0 9e9\"\nA 0 0 0\n"),
                       {"start.xyz:2: Lattice", "100000 at most"}));
  for (const std::string& xyz : {slab, flat})
    EXPECT_EQ(from_file(xyz, {"box.size=8"}).box.volume(), 512);
}

TEST_F(StartTest, MatchesSpeciesToTypesByName) {
  const System system =
      from_file("3\n\nC 0 0 0\nA 1 1 1\nC 2 2 2\n",
                {"box.size=9", "particles.types.B.radius=1", "particles.types.C.radius=2"});
  EXPECT_EQ(system.type_of, (std::vector<int>{2, 0, 2}));
  EXPECT_TRUE(mentions(notes(), {"no particles of type B"}));
}

TEST_F(StartTest, OneSpeciesIsTheOneTypeWhateverItsName) {
  EXPECT_EQ(from_file("1\n\nX 0 0 0\n", {"box.size=9"}).type_of, std::vector<int>{0});
  EXPECT_TRUE(mentions(notes(), {"'X', is taken as the type 'A'"}));
}

TEST_F(StartTest, RefusesASpeciesWithoutAType) {
  const Overrides two_types = {"box.size=9", "particles.types.B.radius=1"};
  EXPECT_TRUE(mentions(refusal_of("2\n\nA 0 0 0\nX 1 1 1\n", {"box.size=9"}),
                       {"start.xyz:4: the species 'X'", "particles.types"}));
  EXPECT_TRUE(mentions(refusal_of("1\n\nb 0 0 0\n", two_types), {"rename 'B'"}));
  EXPECT_TRUE(mentions(refusal_of("1\n\n0 0 0\n", two_types), {"start.xyz:3", "no species"}));
}

TEST_F(StartTest, ComparesTheFilesRadii) {
  const std::string header = "2\nLattice=\"9 9 9\" Properties=species:S:1:pos:R:3:radius:R:1\n";
  from_file(header + "A 0 0 0 1.0000001\nA 2 2 2 1\n");
  EXPECT_EQ(notes(), "");
  EXPECT_EQ(from_file(header + "A 0 0 0 0.5\nA 2 2 2 0.5\n").types.at(0).radius, 1);
  EXPECT_TRUE(mentions(notes(), {"is 1 as in the configuration, not 0.5"}));
  EXPECT_TRUE(mentions(refusal_of(header + "A 0 0 0 1\nA 2 2 2 1.2\n"), {"from 1 to 1.2"}));

  const Overrides own{"particles.types.A.radius=file"};
  EXPECT_EQ(from_file(header + "A 0 0 0 1\nA 2 2 2 1.2\n", own).radius_of(1), 1.2);
  EXPECT_TRUE(mentions(refusal_of(header + "A 0 0 0 1\nA 2 2 2 0\n", own), {"not positive"}));
  EXPECT_TRUE(mentions(refusal_of(kTiltedFile, own), {"gives none", "radius:R:1"}));
}

TEST_F(StartTest, OpenSpaceComesFromTheConfigurationOrTheFile) {
  EXPECT_TRUE(from_file(kTiltedFile, {"box=open"}).box.is_open());
  EXPECT_TRUE(from_file("1\npbc=\"F F F\"\nA 0 0 0\n").box.is_open());
  EXPECT_TRUE(packed({"box=open"}).box.is_open());
  EXPECT_TRUE(mentions(notes(), {"cloud"}));
}

TEST_F(StartTest, NotesADensityThatSuggestsMixedUnits) {
  from_file(kTiltedFile, {"particles.types.A.radius=10"});
  EXPECT_TRUE(mentions(notes(), {"volume fraction is 4.19", "one unit"}));
}

TEST_F(StartTest, AMissingFramePointsAtItsKey) {
  EXPECT_TRUE(mentions(refusal_of(kTiltedFile, {"particles.frame=1"}),
                       {"--set particles.frame=1: particles.frame: ", "no frame 1"}));
}

}  // namespace
}  // namespace perrin
