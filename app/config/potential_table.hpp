#pragma once

#include <istream>
#include <string>
#include <vector>

#include "core/dynamics/pair_potential.hpp"

namespace perrin {

/// Reads rows of a distance and an energy, and gives each the slope of the parabola through its
/// neighbours, within a limit. Throws an InputError that names the line.
std::vector<Knot> read_potential_table(std::istream& stream, const std::string& source);

}  // namespace perrin
