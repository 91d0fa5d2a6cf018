#pragma once

#include "core/ewald/exact_parts.hpp"
#include "core/kernels/interaction.hpp"

namespace perrin::exact {

/// See `exact_sum`. It goes pair by pair, so it is slower than the sum for equal spheres.
std::vector<Vec3d> any_sum(const Problem& problem, const Interaction& interaction, double accuracy);

}  // namespace perrin::exact
