#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/math/box.hpp"

namespace perrin {

/// Disordered positions inside `box`, one for each radius, at which no sphere overlaps another or
/// a periodic image. Neighbours in the result are not neighbours in space, and the result depends
/// on the seed but not on the number of threads.
///
/// Up to a volume fraction of 0.3 this is random sequential addition. Denser systems start from
/// that with smaller spheres, which are then given their size and pushed apart.
///
/// Throws InputError if the volume fraction is above 0.6 or the box is too small for its spheres.
std::vector<Vec3d> pack_at_random(const Box& box, std::span<const double> radii,
                                  std::uint64_t seed);

}  // namespace perrin
