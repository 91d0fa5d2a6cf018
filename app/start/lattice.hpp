#pragma once

#include <cstdint>
#include <vector>

#include "app/config/config.hpp"

namespace perrin {

/// The `count` sites of a cubic lattice that fills `box`, with its axes along the box's edges and
/// one site at the origin. Throws SettingError if no whole number of cells has that many.
std::vector<Vec3d> lattice_sites(Lattice lattice, const Box& box, std::uint64_t count,
                                 const Notify& notify);

/// The volume fraction at which equal spheres on the lattice touch.
double touching_fraction(Lattice lattice);

}  // namespace perrin
