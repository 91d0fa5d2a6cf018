#pragma once

#include <cstdint>
#include <string>

#include "core/dynamics/system.hpp"

// One frame of a trajectory, in the text formats of viewers.
namespace perrin {

std::string extended_xyz_frame(const System& system, std::uint64_t step, double time);

/// The system is turned so that its box has the form that LAMMPS requires.
std::string lammps_dump_frame(const System& system, std::uint64_t step);

}  // namespace perrin
