#pragma once

#include <cmath>

#include "core/dynamics/local_law.hpp"
#include "core/dynamics/pair_potential.hpp"
#include "core/kernels/rpy_pair.hpp"
#include "core/math/cell_grid.hpp"
#include "core/math/site.hpp"

namespace perrin {

/// What acts between two types of sphere. The first two are per length of overlap.
struct ContactLaw {
  double stiffness = 0;  ///< of the repulsions
  double hardness = 0;   ///< 1 / ((mu_i + mu_j) dt) for hard spheres, which have no energy
  int hard_exclude = 0;
  int first_potential = 0, end_of_potentials = 0;
};

/// How readily two RPY spheres of radii a and b, at `separation`, part along the unit vector
/// `line`, as a share of what they would do without hydrodynamics. It is 3/8 for equal ones at
/// contact.
PERRIN_PORTABLE double parting_mobility(Vec3d separation, Vec3d line, double a = 1, double b = 1) {
  // It vanishes as two spheres merge. So deep an overlap is undone in several steps, by forces
  // that do not magnify the mobility's error.
  constexpr double kLeast = 1.0 / 32;
  const Vec3d d = 1 / a * separation;
  const double together = dot(line, rpy_in_open_space(dot(d, d), 1.0, b / a).times(d, line));
  return std::fmax(1 - 2 * together / (1 + a / b), kLeast);
}

/// The Coulomb force, from sums that are kept up to date elsewhere. The arrays are by particle.
struct ChargeLaw {
  const double* charge = nullptr;  ///< null for no such force
  const Vec3d* field = nullptr;
  const double* potential = nullptr;
  double force_unit = 0;
  double energy_unit = 0;
};

/// All the forces of a run, as tables on the device that holds the particles. A `Sum` is a Push or
/// a Tally.
struct ForceLaw {
  /// In open space a cube that only sorts the particles into cells, each with any number of others.
  Basis<double> lattice;
  Basis<double> to_fraction;
  bool open;
  CellGrid grid;
  double range;  ///< of the pair forces between small spheres; 0 if there are no pair forces
  double skin;   ///< that a list of those pairs should have; 0 if none would pay
  int types;
  const int* type_of;
  const double* radius;      ///< by type
  const double* own_radius;  ///< by particle; null if the types give them all
  double largest_small;
  PairReach reach;   ///< of all the pair forces
  const int* large;  ///< the particles with a radius above `largest_small`
  int large_count;
  const Vec3d* steady;          ///< by particle; null for none
  const Vec3d* anchor;          ///< by particle; null without traps
  const Vec3d* trap_stiffness;  ///< by type
  const ContactLaw* contact;    ///< [type][type]
  bool hydrodynamic;
  const Vec3d* frozen;  ///< the positions that the mobility has; null if they are the present ones
  double strain_since_frozen;
  ChargeLaw charges;
  bool general;  ///< there are some of the following
  const PairPotential* potentials;
  Exclusions exclusions;
  LocalLaw local;

  /// All but the pair forces.
  template <class Sum>
  PERRIN_PORTABLE void add_external(std::size_t id, const Vec3d* positions, Sum& sum) const {
    if (steady != nullptr) sum.add(EnergyKind::kExternal, {steady[id], 0}, {});
    if (charges.charge != nullptr) {
      // A periodic sum gives its own virial.
      sum.add(EnergyKind::kCoulomb,
              {charges.force_unit * charges.charge[id] * charges.field[id],
               charges.energy_unit * charges.charge[id] * charges.potential[id] / 2},
              open ? positions[id] - positions[0] : Vec3d{});
    }
    if (Sum::kGeneral && general) {
      local.add(
          static_cast<int>(id), type_at(id), radius_of(id), positions,
          [&](Vec3d d) { return nearest(d); }, sum);
    }
    if (anchor == nullptr) return;
    const Vec3d k = trap_stiffness[type_at(id)];
    const Vec3d d = anchor[id] - positions[id];
    const Vec3d pull{k.x * d.x, k.y * d.y, k.z * d.z};
    sum.add(EnergyKind::kExternal, {pull, dot(pull, d) / 2}, {});
  }

  /// All on the particle at `sorted[self]`, given all of them sorted into the cells of `grid`.
  template <class Sum>
  PERRIN_PORTABLE void add_all(int self, const Site<double>* sorted, const int* starts,
                               const Vec3d* positions, Sum& sum) const {
    const Site<double> site = sorted[self];
    const Vec3d here = site.fraction();
    add_external(site.id, positions, sum);
    // Called nine times for a particle or two each, so a call would cost as much as its work.
    const auto visit = [&](int begin, int end, Vec3i image) __attribute__((always_inline)) {
      const Vec3d origin = here - image.as<double>();
      for (int j = begin; j < end; ++j) {
        const Vec3d d = lattice.combine(origin - sorted[j].fraction());
        if (dot(d, d) >= range * range || (j == self && image == Vec3i{0, 0, 0})) continue;
        add_small_contact(site.id, sorted[j].id,
                          open ? positions[site.id] - positions[sorted[j].id] : d, sum);
      }
    };
    grid.for_each_run(site.cell(grid.cells), starts, visit);
  }

  /// What the nearest image of particle j does to particle i.
  template <class Sum>
  PERRIN_PORTABLE void add_nearest_contact(std::size_t i, std::size_t j, const Vec3d* positions,
                                           Sum& sum) const {
    add_small_contact(i, j, nearest(positions[i] - positions[j]), sum);
  }

  /// A large sphere finds its own contacts, but for those with a larger one. Calls visit(j, what
  /// j does to it, whether j must be given the opposite). `lanes` callers share the work.
  template <class Sum, class Real, class Visit>
  PERRIN_PORTABLE void for_each_contact_of_large(std::size_t i, const Site<Real>* sorted,
                                                 const int* starts, const Vec3d* positions,
                                                 int lane, int lanes, Visit visit) const {
    const Vec3d widths{1 / norm(to_fraction.a), 1 / norm(to_fraction.b), 1 / norm(to_fraction.c)};
    const Vec3d centre = Site<Real>::at(to_fraction.project(positions[i]), 0).fraction();
    const double own = radius_of(i);
    const double margin = rough_range() - range;
    SortedCells<Real>{grid, lattice, widths, sorted, starts}.for_each_within(
        centre, reach.of(own, own) + margin, lane, lanes, [&](int at, Vec3d rough) {
          const std::size_t j = sorted[at].id;
          const double other = radius_of(j);
          if (other > own || norm(rough) > reach.of(own, other) + margin) return;
          const Vec3d d = nearest(positions[i] - positions[j] + rough) - rough;
          if (i == j && norm(rough) < own) return;
          Sum push{};
          add_contact(i, j, d, push);
          visit(j, push, other < own);
        });
  }

  /// Of those contacts, for both of their sides.
  template <class Real>
  PERRIN_PORTABLE Tally tally_of_large(std::size_t i, const Site<Real>* sorted, const int* starts,
                                       const Vec3d* positions, int lane, int lanes) const {
    Tally sum{};
    for_each_contact_of_large<Tally>(i, sorted, starts, positions, lane, lanes,
                                     [&](std::size_t /*j*/, const Tally& pair, bool mirrored) {
                                       sum += pair;
                                       if (mirrored) sum += pair;
                                     });
    return sum;
  }

  [[nodiscard]] PERRIN_PORTABLE Vec3d nearest(Vec3d d) const {
    return open ? d : nearest_image(lattice, to_fraction, d);
  }

  /// The range, with a margin for a test on sites in single precision.
  [[nodiscard]] PERRIN_PORTABLE double rough_range() const {
    return 1.0001 * range +
           Site<float>::kUnit * (norm(lattice.a) + norm(lattice.b) + norm(lattice.c));
  }

  template <class Sum>
  PERRIN_PORTABLE void add_small_contact(std::size_t i, std::size_t j, Vec3d d, Sum& sum) const {
    if (large_count == 0 || std::fmax(radius_of(i), radius_of(j)) <= largest_small)
      add_contact(i, j, d, sum);
  }

  /// What particle j does to particle i, which is `d` away from it.
  template <class Sum>
  PERRIN_PORTABLE void add_contact(std::size_t i, std::size_t j, Vec3d d, Sum& sum) const {
    const int type = type_at(i);
    const int other = type_at(j);
    const double r = norm(d);
    const double a = radius_of(i);
    const double b = radius_of(j);
    const double overlap = a + b - r;
    if (overlap <= 0 && !(Sum::kGeneral && general)) return;
    // Two particles at one point have no line between them; their order picks one.
    const Vec3d line = r > 0 ? 1 / r * d : Vec3d{i < j ? -1.0 : 1.0, 0, 0};
    ContactLaw law = contact[type * types + other];
    if (Sum::kGeneral && general) {
      int bonds = exclusions.bonds_between(static_cast<int>(i), static_cast<int>(j));
      if (bonds != Exclusions::kFar && nearest(d) != d) bonds = Exclusions::kFar;  // another image
      for (int n = law.first_potential; n < law.end_of_potentials; ++n) {
        if (bonds <= potentials[n].exclude) continue;
        const auto [energy, slope] = potentials[n].at(r, a, b);
        sum.add(EnergyKind::kPair, {-slope * line, energy / 2}, 0.5 * d);
      }
      if (overlap <= 0) return;
      if (bonds <= law.hard_exclude) law.hardness = 0;
    }
    if (own_radius != nullptr)
      law.hardness *= (1 / radius[type] + 1 / radius[other]) / (1 / a + 1 / b);
    if (hydrodynamic && law.hardness > 0) {
      law.hardness /= parting_mobility(as_frozen(d, i, j), line, a, b);
    }
    sum.add(
        EnergyKind::kPair,
        {(law.stiffness + law.hardness) * overlap * line, law.stiffness * overlap * overlap / 4},
        0.5 * d);
  }

  [[nodiscard]] PERRIN_PORTABLE int type_at(std::size_t id) const {
    return types == 1 ? 0 : type_of[id];  // saves a read out of order
  }

  [[nodiscard]] PERRIN_PORTABLE double radius_of(std::size_t id) const {
    return own_radius != nullptr ? own_radius[id] : radius[type_at(id)];
  }

  /// What the separation `d` of two particles was when the mobility was frozen.
  [[nodiscard]] PERRIN_PORTABLE Vec3d as_frozen(Vec3d d, std::size_t i, std::size_t j) const {
    if (frozen == nullptr) return d;
    // Only in the present box can the right image be told.
    const Vec3d carried = sheared(frozen[i] - frozen[j], strain_since_frozen);
    return sheared(d + nearest(carried - d), -strain_since_frozen);
  }
};

}  // namespace perrin
