#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "app/config/origin.hpp"
#include "core/dynamics/topology.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

enum class Boundaries { kPeriodic, kOpen, kMixed };

struct RadiusRange {
  double smallest = 0;
  double largest = 0;
};

struct Species {
  std::string name;                  ///< empty if the file names none
  Origin origin;                     ///< of its first particle
  std::optional<RadiusRange> radii;  ///< if the file gives radii

  void include_radius(double radius) {
    const RadiusRange so_far = radii.value_or(RadiusRange{radius, radius});
    radii = {std::min(so_far.smallest, radius), std::max(so_far.largest, radius)};
  }
};

/// One frame of a start file, in the file's own terms and whatever its format.
struct StartFrame {
  Origin box_origin;  ///< where the box is given, or would be
  std::optional<Basis<double>> lattice;
  Boundaries boundaries = Boundaries::kPeriodic;
  std::vector<Species> species;
  std::vector<int> species_of;  ///< for each particle, an index into `species`
  std::vector<Vec3d> positions;
  std::vector<double> radii;    ///< empty if the file gives none
  std::vector<double> charges;  ///< likewise
  Topology topology;

  void scale_lengths(double factor) {
    if (lattice) lattice = lattice->scaled(factor);
    for (Vec3d& position : positions) position = factor * position;
    for (double& radius : radii) radius *= factor;
    for (Species& each : species) {
      if (each.radii) each.radii = {factor * each.radii->smallest, factor * each.radii->largest};
    }
  }
};

}  // namespace perrin
