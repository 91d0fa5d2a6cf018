#include "app/start/trajectory_frame.hpp"

#include <fmt/core.h>

#include <utility>

#include "app/io/trajectory_reader.hpp"

namespace perrin {

StartFrame read_trajectory_frame(const std::filesystem::path& file, std::int64_t frame) {
  const TrajectoryReader trajectory(file);
  const auto frames = static_cast<std::int64_t>(trajectory.frames().size());
  if (frame >= frames || frame < -frames) {
    throw SettingError("particles.frame", fmt::format("{} has no frame {}; its frames are 0 to {}",
                                                      file.string(), frame, frames - 1));
  }
  System system = trajectory.system(frame < 0 ? frames + frame : frame);
  StartFrame start;
  start.box_origin = {file.string()};
  if (system.box.is_open()) {
    start.boundaries = Boundaries::kOpen;
  } else {
    start.lattice = system.box.vectors();
  }
  start.radii = system.all_radii();
  // A type without particles is no species.
  std::vector<int> species_of_type(system.types.size(), -1);
  for (std::size_t i = 0; i < start.radii.size(); ++i) {
    int& species = species_of_type[system.type_of[i]];
    if (species < 0) {
      species = static_cast<int>(start.species.size());
      start.species.push_back(
          {system.types[system.type_of[i]].name, start.box_origin, std::nullopt});
    }
    start.species[species].include_radius(start.radii[i]);
    start.species_of.push_back(species);
  }
  start.positions = std::move(system.positions);
  start.charges = std::move(system.own_charges);
  start.topology = std::move(system.topology);
  return start;
}

}  // namespace perrin
