#pragma once

#include <span>
#include <vector>

#include "app/config/config.hpp"

namespace perrin {

/// Appends the chains' beads to `system.type_of`, with bonds that have each chain's name.
void add_chains(std::span<const ChainConfig> chains, System& system);

/// Positions for free spheres and then for those beads: self-avoiding walks, and the free spheres
/// in the gaps. A chain may leave the box, and stays whole. Throws InputError if they find no room.
std::vector<Vec3d> grow_chains(const Box& box, std::span<const double> radii,
                               std::span<const ChainConfig> chains, std::uint64_t seed);

}  // namespace perrin
