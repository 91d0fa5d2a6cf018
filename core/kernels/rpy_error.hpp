#pragma once

#include "core/math/vec3.hpp"

// Estimates of the rms error of M f for random forces, in the measure that the tolerance uses.
// Lengths are in radii, and `density` is the number density that a particle sees around itself.
namespace perrin {

/// From dropping the near half beyond the cutoff.
double truncation_error(double cutoff, double shape, double density);

/// From interpolating on a mesh with these spacings, and from the modes that it cannot hold.
double mesh_error(double cutoff, double shape, Vec3d spacing, int order, double density);

}  // namespace perrin
