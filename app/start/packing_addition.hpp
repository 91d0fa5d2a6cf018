#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "app/start/packing_grid.hpp"

namespace perrin::packing {

/// Spheres in any order, with the particle that each one is.
struct Arrangement {
  std::vector<Sphere> spheres;
  std::vector<int> particles;
  bool may_overlap = false;
};

/// Random sequential addition of spheres of `scale` times `radii` to a reduced box, large ones
/// first. One that finds no room is put anywhere. Each `attempt` has random numbers of its own.
Arrangement add_at_random(const Box& box, std::span<const double> radii, double scale,
                          std::uint64_t seed, int attempt);

}  // namespace perrin::packing
