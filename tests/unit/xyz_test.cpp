#include "app/start/xyz.hpp"

#include <sstream>

#include "tests/support/input_files.hpp"

namespace perrin {
namespace {

StartFrame read(const std::string& text, std::int64_t frame = -1) {
  std::istringstream stream(text);
  return read_xyz(stream, "a.xyz", frame);
}

std::string xyz_refusal(const std::string& text, std::int64_t frame = -1) {
  return refusal([&] { read(text, frame); });
}

TEST(Xyz, ReadsTheSameHoweverItWasSaved) {
  const std::vector<Vec3d> expected = {{1, 2, 0.001}, {-4, 5e4, 6}};
  for (const char* text :
       {"2\n\nA 1 2 0.001\nBé -4 5e4 6",
        "2\r\nBob's run, t = 3\r\nA 1 2 0.001\r\nBé -4 5e4 6\r\n\r\n",
        "\uFEFF2\n\nA\t1\t2\t1.0D-3\nBé\t-4\t+.5d+05\t6.\n",
        "\n  2 \n0 0.0 9 9 9\n  A  1  2  0.001 \n\n Bé -4 5e4 6\t\n \n",
        "2\n\nA 1 2 0.001 9 9 9\nBé -4 5e4 6 # more\n",
        "2\nProperties=n:S:1:pos:R:3:species:S:1\n\"a b\" 1 2 0.001 A\nc -4 5e4 6 \"Bé\"",
        "2\nproperties = \"type:S:1:velo:R:3:pos:R:3\"\nA 0 0 0 1 2 0.001\nBé 0 0 0 -4 5e4 6\n"}) {
    SCOPED_TRACE(text);
    const StartFrame frame = read(text);
    EXPECT_TRUE(frame.positions == expected);
    EXPECT_EQ(frame.species_of, (std::vector<int>{0, 1}));
    EXPECT_EQ(frame.species.at(0).name + frame.species.at(1).name, "ABé");
    EXPECT_FALSE(frame.lattice);
  }
}

TEST(Xyz, ReadsTheLatticeAsRowsWithOrWithoutProperties) {
  for (const std::string comment :
       {R"(Lattice="1 0 0 2 3 0 4 5 6")", R"(flag lattice = ' 1 0 0 2 3 0 4 5 6 ' pbc="T T T")",
        R"(Properties=species:S:1:pos:R:3 Lattice=[[1, 0, 0], [2, 3, 0], [4, 5, 6]] E=-1)",
        R"("Lattice"={1 0 0 2 3 0 4 5 6} old="a \" Lattice=9")"}) {
    SCOPED_TRACE(comment);
    const StartFrame frame = read("1\n" + comment + "\nA 0 0 0\n");
    ASSERT_TRUE(frame.lattice);
    EXPECT_TRUE(frame.lattice->b == (Vec3d{2, 3, 0}) && frame.lattice->c == (Vec3d{4, 5, 6}));
    EXPECT_EQ(frame.boundaries, Boundaries::kPeriodic);
  }
  EXPECT_TRUE(read("1\nLattice=\"1 2 3\"\nA 0 0 0\n").lattice.value().b == (Vec3d{0, 2, 0}));
}

TEST(Xyz, ReadsCoordinatesWithoutSpecies) {
  const StartFrame frame = read("2\n\n1 2 3\n4 5 6\n");
  EXPECT_TRUE(frame.positions.at(1) == (Vec3d{4, 5, 6}));
  EXPECT_EQ(frame.species.at(0).name, "");
}

TEST(Xyz, ChoosesAFrame) {
  const std::string text =
      "1\r\n\r\nA 0 0 0\r\n\r\n2\r\nProperties=pos:R:3\r\n1 0 0\r\n1 1 0\r\n1\r\n\r\nB 2 0 0";
  for (int frame = -3; frame < 3; ++frame)
    EXPECT_EQ(read(text, frame).positions[0].x, (frame + 3) % 3);
  EXPECT_EQ(read(text).species.at(0).origin.line, 11U);
  for (const int frame : {3, -4}) EXPECT_TRUE(mentions(xyz_refusal(text, frame), {"from 0 to 2"}));
}

TEST(Xyz, ACutFileGivesItsWholeFramesOnlyOnRequest) {
  const std::string text = "1\n\nA 7 0 0\n2\n\nA 0 0 0\n";
  EXPECT_TRUE(mentions(xyz_refusal(text), {"a.xyz:4", "particles.frame to 0"}));
  EXPECT_EQ(read(text, 0).positions.at(0).x, 7);
}

TEST(Xyz, RefusalsNameTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {" \n", "the file is empty"},
      {"0\n\n", "a.xyz:1: this frame has no particles"},
      {"ITEM: TIMESTEP\n", "a.xyz:1: found 'ITEM: TIMESTEP'; an XYZ file starts with the number"},
      {std::string("\377\3761\0\n\0", 6), "UTF-8"},
      {"1\r\rA 0 0 0\r", "carriage return"},
      {std::string(2 << 20, '1'), "a.xyz:1: this line is longer"},
      {"1e15\n\nA 0 0 0\n",
       "a.xyz:1: announces 1000000000000000 particles, but the file ends after 1"},
      {"2\nA 0 0 0\nA 1 1 1\n", "one comment line"},
      {"1\n\nA 0 0 0\nA 1 1 1\n", "a.xyz:4: found 'A 1 1 1' after the 1 particles that line 1"},
      {"1\n\nA 0 0\n", "a.xyz:3: found 'A 0 0'; give a species, x, y and z"},
      {"2\n\n1 0 0\n1 0 0 0\n", "a.xyz:4: found '1 0 0 0'; give x, y and z as on the first line"},
      {"1\n\nA 0 0,5 0\n", "a.xyz:3: y: found '0,5' in column 3"},
      {"1\n\nA 0 0 nan\n", "a.xyz:3: z: found 'nan'"},
      {"1\nProperties=species:S:1:pos:R:3\nA 7 0 0 0\n", "the 4 values that Properties declares"},
      {"1\nProperties=species:S:1:pos:R:2\nA 0 0\n", "a.xyz:2: Properties: there is no pos:R:3"},
      {"1\nProperties=species:S:pos:R:3\nA 0 0 0\n", "a.xyz:2: Properties: found"},
      {"1\nProperties=species:S:x:pos:R:3\nA 0 0 0\n", "the width 'x'"},
      {"1\nLattice=\"1 0 0 0 1 0 0 0\"\nA 0 0 0\n", "a.xyz:2: Lattice: found"},
      {"1\nLattice=1 0 0 0 1 0 0 0 1\nA 0 0 0\n", "nine numbers in quotes"},
      {"1\npbc=\"T T maybe\"\nA 0 0 0\n", "a.xyz:2: pbc: found"}};
  for (const auto& [text, expected] : cases) {
    for (const int frame : {0, -1}) EXPECT_TRUE(mentions(xyz_refusal(text, frame), {expected}));
  }
}

}  // namespace
}  // namespace perrin
