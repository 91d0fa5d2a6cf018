#include <fmt/core.h>

#include "app/cli/commands.hpp"
#include "app/cli/tables.hpp"
#include "app/config/words.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "app/io/text_frames.hpp"
#include "app/io/trajectory_reader.hpp"

namespace perrin {

void export_command(const ExportOptions& options) {
  const std::string suffix = std::filesystem::path(options.output).extension().string();
  const bool as_xyz = equal_ignoring_case(suffix, ".xyz");
  if (!as_xyz && !equal_ignoring_case(suffix, ".lammpstrj") &&
      !equal_ignoring_case(suffix, ".dump")) {
    throw InputError(fmt::format(
        "cannot tell the format of {}; end its name in .xyz, .lammpstrj or .dump", options.output));
  }
  const std::filesystem::path input = options.input;
  const TrajectoryReader trajectory(std::filesystem::is_directory(input) ? input / kTrajectoryFile
                                                                         : input);
  require_creatable(options.output);
  GrowingTextFile file(options.output);
  RemoveUnlessKept unfinished(options.output);
  std::size_t written = 0;
  for (std::size_t frame = 0; frame < trajectory.frames().end; frame += options.every, ++written) {
    const System system = trajectory.system(frame);
    const std::uint64_t step = trajectory.step(frame);
    file.write(as_xyz ? extended_xyz_frame(system, step, trajectory.time(frame))
                      : lammps_dump_frame(system, step));
  }
  unfinished.keep();
  print_row("frames", std::to_string(written));
  print_row("output", options.output);
}

}  // namespace perrin
