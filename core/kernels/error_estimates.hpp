#pragma once

#include "core/kernels/interaction.hpp"
#include "core/math/vec3.hpp"

// Estimates of a sum's rms error for random sources, in the measure that the tolerance uses.
// Lengths are in the engine's unit, and `density` is the number density that a particle sees around
// itself.
namespace perrin {

/// From dropping the near half beyond the cutoff.
double truncation_error(const Interaction& interaction, double cutoff, double shape,
                        double density);

/// From interpolating on a mesh with these spacings, and from the modes that it cannot hold.
double mesh_error(const Interaction& interaction, double cutoff, double shape, Vec3d spacing,
                  int order, double density);

/// From dropping a screened scalar kernel beyond the cutoff, with no mesh at all.
double tail_error(const PointKernel& kernel, double cutoff, double density);

}  // namespace perrin
