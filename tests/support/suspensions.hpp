#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "core/dynamics/system.hpp"

// Configurations of unit spheres, and what the exact sum says of them.
namespace perrin {

using Vectors = std::vector<Vec3d>;

enum class Shape { kCubic, kOblong, kTilted };
enum class Structure {
  kDilute,       ///< volume fraction 0.001
  kSuspension,   ///< 0.2
  kDense,        ///< 0.55
  kClustered,    ///< a droplet at 0.5 in a box at 0.008
  kOverlapping,  ///< points at random, at 0.4
};

Box box_of(Shape shape, double volume);
System make_system(Structure structure, Shape shape, int particles);
/// Of one type.
System unit_spheres(const Box& box, Vectors positions);

/// Uniform in the box.
Vectors scattered(const Box& box, std::size_t count, unsigned seed);
Vectors normal_vectors(std::size_t count, unsigned seed);
/// The 3N columns of the identity.
Vectors unit_forces(int particles);
/// One column for each block of N vectors.
Eigen::MatrixXd as_matrix(std::span<const Vec3d> columns, int particles);

Eigen::MatrixXd exact_mobility(const System& system);
/// The error of `velocities` in the measure of the tolerance, on up to 500 of the particles.
double mobility_error(const System& system, std::span<const Vec3d> forces,
                      std::span<const Vec3d> velocities, double accuracy);

}  // namespace perrin
