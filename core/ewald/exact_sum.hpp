#pragma once

#include <span>
#include <vector>

#include "core/kernels/interaction.hpp"
#include "core/math/box.hpp"

namespace perrin {

/// Rows `targets` of M f for equal spheres, by a direct Ewald sum in double precision, in units of
/// the single-sphere mobility 1 / (6 pi eta a). It shares no method with the mesh code.
///
/// `forces` holds K columns as [K][N], and the result is [K][targets]. The rms error is below
/// `accuracy` times the rms force, down to about 1e-11; a looser accuracy is much cheaper.
std::vector<Vec3d> exact_velocities(const Box& box, double radius, std::span<const Vec3d> positions,
                                    std::span<const Vec3d> forces, std::span<const int> targets,
                                    double accuracy = 1e-12);

/// The same for any interaction, in the engine's units, and in open space too. A scalar kernel's
/// sources are the x components. Its result is [K][2][targets]: the fields, and then the potentials
/// as x components.
std::vector<Vec3d> exact_sum(const Box& box, double unit, const Interaction& interaction,
                             std::span<const Vec3d> positions, std::span<const Vec3d> sources,
                             std::span<const int> targets, double accuracy = 1e-12);

}  // namespace perrin
