#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "core/dynamics/system.hpp"
#include "core/mobility/suspension.hpp"

// Configurations of spheres, and what the exact sum says of them.
namespace perrin {

using Vectors = std::vector<Vec3d>;

/// In open space the particles lie as they would in a cube.
enum class Shape { kCubic, kOblong, kTilted, kOpen };
enum class Structure {
  kDilute,       ///< volume fraction 0.001
  kSuspension,   ///< 0.2
  kDense,        ///< 0.55
  kClustered,    ///< a droplet at 0.5 in a box at 0.008
  kOverlapping,  ///< points at random, at 0.4
};

Box box_of(Shape shape, double volume);
System make_system(Structure structure, Shape shape, int particles);
System make_system(Structure structure, Shape shape, std::vector<double> radii);
/// Of one type.
System unit_spheres(const Box& box, Vectors positions);
/// At the default viscosity.
Suspension suspension_of(const System& system);

/// From `smallest` to `largest`, in equal ratios.
std::vector<double> graded_radii(int count, double smallest, double largest);
/// 1, but for every `one_in`th.
std::vector<double> with_giants(int count, int one_in, double radius);

/// Uniform in the box.
Vectors scattered(const Box& box, std::size_t count, unsigned seed);
Vectors normal_vectors(std::size_t count, unsigned seed);
/// Columns of random sources for measuring an rms error, of which the first `components` of each
/// vector count. Those of few particles are whitened, so that the measure has no sampling error.
Vectors probing_sources(std::size_t particles, int components = 3);
/// The 3N columns of the identity.
Vectors unit_forces(int particles);
/// One column for each block of N vectors.
Eigen::MatrixXd as_matrix(std::span<const Vec3d> columns, int particles);

Eigen::MatrixXd exact_mobility(const System& system);
/// Up to about 500, spread over the input order.
std::vector<int> sample_of(std::size_t particles);
/// The error of `velocities` in the measure of the tolerance, on a sample of the particles.
double mobility_error(const System& system, std::span<const Vec3d> forces,
                      std::span<const Vec3d> velocities, double accuracy);

}  // namespace perrin
