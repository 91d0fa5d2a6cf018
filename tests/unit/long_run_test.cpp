#include <gmock/gmock.h>

#include "app/io/run_directory.hpp"
#include "app/io/trajectory_reader.hpp"
#include "app/run/driver.hpp"
#include "app/run/keeper.hpp"
#include "app/start/initial_system.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"

namespace perrin {
namespace {

using LongRun = InputFilesTest;

TEST_F(LongRun, StepsPastTwoToThe32NeitherRepeatNoiseNorOverflow) {
  constexpr std::uint64_t kMany = std::uint64_t{1} << 32U;
  const Machine machine = synthetic_machine();
  const auto run_from = [&](std::uint64_t first_step, const std::string& model) {
    Config config = parse_config(
        "{box: {size: 12}, particles: {types: {a: {radius: 1, count: 4}}},"
        " run: {dt: 1.0e-3, steps: 2, seed: 1}, hydrodynamics: {model: " +
        model + "}}");
    config.first_step = first_step;
    RunControl control;
    control.directory = write(model + std::to_string(first_step) + "/note", "").parent_path();
    run_simulation(config, machine, make_initial_system(config, control.notify), control);

    config.run.steps = 3;
    Driver(config, machine, control, open_saved_run(*control.directory, config).value()).run();
    const TrajectoryReader trajectory(*control.directory / kTrajectoryFile);
    EXPECT_EQ(trajectory.step(3), first_step + 3);
    std::ifstream rows(*control.directory / kObservablesFile);
    EXPECT_THAT(std::string(std::istreambuf_iterator(rows), {}),
                testing::HasSubstr("\n" + std::to_string(first_step + 3) + ","));
    return trajectory.positions(3);
  };
  for (const std::string model : {"none", "rpy"}) {
    const std::vector<Vec3d> early = run_from(0, model);
    const std::vector<Vec3d> late = run_from(kMany, model);
    for (std::size_t i = 0; i < early.size(); ++i) EXPECT_GT(norm(early[i] - late[i]), 0.01);
  }
}

}  // namespace
}  // namespace perrin
