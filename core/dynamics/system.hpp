#pragma once

#include <string>
#include <vector>

#include "core/dynamics/force_kinds.hpp"
#include "core/dynamics/topology.hpp"
#include "core/math/box.hpp"

namespace perrin {

struct ParticleType {
  std::string name;
  double radius = 1;  ///< the harmonic mean, if its particles have their own
  double charge = 0;
};

/// Particles in a box, in input order. Positions are continuous: they are never wrapped.
struct System {
  Box box;
  std::vector<ParticleType> types;
  std::vector<int> type_of;  ///< for each particle, an index into `types`
  std::vector<Vec3d> positions;
  std::vector<double> own_radii = {};    ///< for each particle; empty if the types give them all
  std::vector<double> own_charges = {};  ///< likewise
  Topology topology = {};

  [[nodiscard]] double charge_of(std::size_t particle) const {
    return own_charges.empty() ? types[type_of[particle]].charge : own_charges[particle];
  }
  [[nodiscard]] double radius_of(std::size_t particle) const {
    return own_radii.empty() ? types[type_of[particle]].radius : own_radii[particle];
  }
  [[nodiscard]] std::vector<double> all_radii() const;
  /// By type; infinite for one without particles.
  [[nodiscard]] std::vector<double> smallest_radii() const;
  /// Takes a radius for each particle, and gives each type that has particles their mean.
  void set_radii(std::vector<double> radii);
};

}  // namespace perrin
