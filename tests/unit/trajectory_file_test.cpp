#include "app/io/trajectory_file.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace perrin {
namespace {

class TrajectoryFileTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  static System in_a_row(int particles) {
    System system{Box::cube(10), {{"colloid", 1}}, std::vector<int>(particles, 0), {}};
    for (int i = 0; i < particles; ++i) system.positions.push_back({1.0 * i, -0.1 * i, 1e-25});
    return system;
  }

  void write_frame(const System& system, std::uint64_t step) const {
    TrajectoryFile file(path, system);
    file.append({static_cast<std::uint64_t>(step), 0.5, system.box, system.positions});
    file.close();
  }

  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& name) const {
    return hdf5::File::open_to_read(path)
        .open_dataset("/particles/trajectory/position/" + name)
        .read<T>();
  }

  std::filesystem::path path = testing::TempDir() + "perrin" + std::to_string(getpid()) + ".h5md";
};

TEST_F(TrajectoryFileTest, StepsKeepAllTheirBits) {
  constexpr std::int64_t kStep = (std::int64_t{1} << 60) + 1;
  write_frame(in_a_row(1), kStep);
  EXPECT_EQ(read<std::int64_t>("step"), std::vector{kStep});
}

TEST_F(TrajectoryFileTest, AFrameOfSeveralChunksIsExactAndWastesNoSpace) {
  const System system = in_a_row(70001);
  write_frame(system, 0);
  EXPECT_TRUE(read<Vec3d>("value") == system.positions);
  const std::size_t payload = 70001 * (sizeof(Vec3d) + sizeof(double) + sizeof(int));
  EXPECT_LT(std::filesystem::file_size(path), payload + 50000);
}

TEST_F(TrajectoryFileTest, AnExistingFileIsLeftAlone) {
  write_frame(in_a_row(2), 7);
  EXPECT_THROW(write_frame(in_a_row(3), 8), std::runtime_error);
  EXPECT_EQ(read<std::int64_t>("step"), std::vector<std::int64_t>{7});
}

TEST_F(TrajectoryFileTest, AWriterDoesNotWaitForDamageToPass) {
  write_frame(in_a_row(2), 7);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const std::string content{std::istreambuf_iterator<char>(file), {}};
  file.seekp(static_cast<std::streamoff>(content.rfind("EAHD")) + 20).put('x').flush();
  EXPECT_THROW(TrajectoryFile(path, {}, 0), std::runtime_error);
}

}  // namespace
}  // namespace perrin
