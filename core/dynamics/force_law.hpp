#pragma once

#include <cmath>

#include "core/math/cell_grid.hpp"
#include "core/math/site.hpp"

namespace perrin {

struct ForceAndEnergy {
  Vec3d force;
  double energy;  ///< half of each pair's
};

/// The force between two types of sphere, per length of overlap.
struct ContactLaw {
  double stiffness = 0;  ///< of the repulsions
  double hardness = 0;   ///< 1 / ((mu_i + mu_j) dt) for hard spheres, which have no energy
};

/// How readily two equal RPY spheres at `separation`, in radii, part along the unit vector `line`,
/// as a share of what they would do without hydrodynamics. It is 3/8 at contact.
PERRIN_PORTABLE double parting_mobility(Vec3d separation, Vec3d line) {
  // It vanishes as two spheres merge. So deep an overlap is undone in several steps, by forces
  // that do not magnify the mobility's error.
  constexpr double kLeast = 1.0 / 32;
  const double r = norm(separation);
  if (r < 0.1) return kLeast;
  const double cosine = dot(separation, line) / r;
  const double share =
      r < 2 ? r * (9 - 3 * cosine * cosine) / 32
            : 1 - (0.75 * (1 + cosine * cosine) + (0.5 - 1.5 * cosine * cosine) / (r * r)) / r;
  return std::fmax(share, kLeast);
}

/// All the forces of a run, as tables on the device that holds the particles.
struct ForceLaw {
  Basis<double> lattice;
  Basis<double> to_fraction;
  CellGrid grid;
  double range;  ///< of the pair forces; 0 if there are none
  double skin;   ///< that a list of those pairs should have; 0 if none would pay
  int types;
  const int* type_of;
  const double* radius;
  const Vec3d* steady;          ///< by particle; null for none
  const Vec3d* anchor;          ///< by particle; null without traps
  const Vec3d* trap_stiffness;  ///< by type
  const ContactLaw* contact;    ///< [type][type]
  bool hydrodynamic;
  const Vec3d* frozen;  ///< the positions that the mobility has; null if they are the present ones

  /// What a particle feels whatever the others do.
  PERRIN_PORTABLE ForceAndEnergy external(std::size_t id, const Vec3d* positions) const {
    const Vec3d force = steady != nullptr ? steady[id] : Vec3d{};
    if (anchor == nullptr) return {force, 0};
    const Vec3d k = trap_stiffness[type_at(id)];
    const Vec3d d = anchor[id] - positions[id];
    const Vec3d pull{k.x * d.x, k.y * d.y, k.z * d.z};
    return {force + pull, dot(pull, d) / 2};
  }

  /// On the particle at `sorted[self]`, given all of them sorted into the cells of `grid`.
  PERRIN_PORTABLE ForceAndEnergy on(int self, const Site<double>* sorted, const int* starts,
                                    const Vec3d* positions) const {
    const Site<double> site = sorted[self];
    const Vec3d here = site.fraction();
    ForceAndEnergy sum = external(site.id, positions);
    // Called nine times for a particle or two each, so a call would cost as much as its work.
    const auto visit = [&](int begin, int end, Vec3i image) __attribute__((always_inline)) {
      const Vec3d origin = here - image.as<double>();
      for (int j = begin; j < end; ++j) {
        const Vec3d d = lattice.combine(origin - sorted[j].fraction());
        if (dot(d, d) >= range * range || (j == self && image == Vec3i{0, 0, 0})) continue;
        add_contact(site.id, sorted[j].id, d, sum);
      }
    };
    grid.for_each_run(site.cell(grid.cells), starts, visit);
    return sum;
  }

  /// What the nearest image of particle j does to particle i.
  PERRIN_PORTABLE void add_nearest_contact(std::size_t i, std::size_t j, const Vec3d* positions,
                                           ForceAndEnergy& sum) const {
    add_contact(i, j, nearest_image(lattice, to_fraction, positions[i] - positions[j]), sum);
  }

  /// The range, with a margin for a test on sites in single precision.
  [[nodiscard]] PERRIN_PORTABLE double rough_range() const {
    return 1.0001 * range +
           Site<float>::kUnit * (norm(lattice.a) + norm(lattice.b) + norm(lattice.c));
  }

  /// What particle j does to particle i, which is `d` away from it.
  PERRIN_PORTABLE void add_contact(std::size_t i, std::size_t j, Vec3d d,
                                   ForceAndEnergy& sum) const {
    const int type = type_at(i);
    const int other = type_at(j);
    const double r = norm(d);
    const double overlap = radius[type] + radius[other] - r;
    if (overlap <= 0) return;
    // Two particles at one point have no line between them; their order picks one.
    const Vec3d line = r > 0 ? 1 / r * d : Vec3d{i < j ? -1.0 : 1.0, 0, 0};
    ContactLaw law = contact[type * types + other];
    if (hydrodynamic && law.hardness > 0) {
      law.hardness /= parting_mobility(1 / radius[type] * as_frozen(d, i, j), line);
    }
    sum.force += (law.stiffness + law.hardness) * overlap * line;
    sum.energy += law.stiffness * overlap * overlap / 4;
  }

  [[nodiscard]] PERRIN_PORTABLE int type_at(std::size_t id) const {
    return types == 1 ? 0 : type_of[id];  // saves a read out of order
  }

  /// What the separation `d` of two particles was when the mobility was frozen.
  [[nodiscard]] PERRIN_PORTABLE Vec3d as_frozen(Vec3d d, std::size_t i, std::size_t j) const {
    if (frozen == nullptr) return d;
    return d + nearest_image(lattice, to_fraction, frozen[i] - frozen[j] - d);
  }
};

}  // namespace perrin
