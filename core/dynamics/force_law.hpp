#pragma once

#include <cmath>

#include "core/math/cell_grid.hpp"
#include "core/math/site.hpp"

namespace perrin {

struct ForceAndEnergy {
  Vec3d force;
  double energy;  ///< half of each pair's
};

/// All the forces of a run, as tables by type on the device that holds the particles.
struct ForceLaw {
  Basis<double> lattice;
  Basis<double> to_fraction;
  CellGrid grid;
  double range;  ///< of the pair forces
  int types;
  const int* type_of;
  const double* radius;
  const Vec3d* steady;      ///< by particle; null for none
  const double* stiffness;  ///< [type][type]

  /// On the particle at `sorted[self]`, given all of them sorted into the cells of `grid`.
  PERRIN_PORTABLE ForceAndEnergy on(int self, const Site<double>* sorted, const int* starts) const {
    const Site<double> site = sorted[self];
    const Vec3d here = site.fraction();
    const int type = type_at(site);
    ForceAndEnergy sum{steady != nullptr ? steady[site.id] : Vec3d{}, 0};
    grid.for_each_run(site.cell(grid.cells), starts, [&](int begin, int end, Vec3i image) {
      const Vec3d origin = here - image.as<double>();
      for (int j = begin; j < end; ++j) {
        const Vec3d d = lattice.combine(origin - sorted[j].fraction());
        if (dot(d, d) >= range * range || (j == self && image == Vec3i{0, 0, 0})) continue;
        const int other = type_at(sorted[j]);
        const double r = norm(d);
        const double overlap = radius[type] + radius[other] - r;
        if (overlap <= 0) continue;
        const double push = stiffness[type * types + other] * overlap;
        // Two particles at one point have no line between them; their order picks one.
        sum.force += r > 0 ? push / r * d : Vec3d{site.id < sorted[j].id ? -push : push, 0, 0};
        sum.energy += push * overlap / 4;
      }
    });
    return sum;
  }

  [[nodiscard]] PERRIN_PORTABLE int type_at(const Site<double>& site) const {
    return types == 1 ? 0 : type_of[site.id];  // saves a read out of order
  }
};

}  // namespace perrin
