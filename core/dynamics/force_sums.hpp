#pragma once

#include "core/math/symmetric.hpp"

// What a ForceLaw adds its terms to. A step needs only forces, and pays for nothing else.
namespace perrin {

struct ForceAndEnergy {
  Vec3d force;
  double energy;  ///< its equal share of each pair's or link's
};

enum class EnergyKind { kPair, kBond, kAngle, kDihedral, kCoulomb, kExternal };
inline constexpr int kEnergyKinds = 6;

/// The force on one particle. A law that is not `general` can do with General = false, which spares
/// a GPU's registers.
template <bool General>
struct Push {
  static constexpr bool kGeneral = General;

  Vec3d force;

  PERRIN_PORTABLE void add(EnergyKind /*kind*/, ForceAndEnergy term, Vec3d /*arm*/) {
    force += term.force;
  }
};

/// The energies and the virial of any number of particles.
struct Tally {
  static constexpr bool kGeneral = true;

  double energy[kEnergyKinds];
  Symmetric virial;  ///< Sum of r F over the forces between particles

  /// `arm` leads to the particle from a point that all the members of its pair or link agree on.
  PERRIN_PORTABLE void add(EnergyKind kind, ForceAndEnergy term, Vec3d arm) {
    energy[static_cast<int>(kind)] += term.energy;
    virial += Symmetric::outer(arm, term.force);
  }

  PERRIN_PORTABLE Tally& operator+=(const Tally& other) {
    PERRIN_UNROLL
    for (int kind = 0; kind < kEnergyKinds; ++kind) energy[kind] += other.energy[kind];
    virial += other.virial;
    return *this;
  }

  [[nodiscard]] double potential_energy() const {
    double total = 0;
    for (const double each : energy) total += each;
    return total;
  }
};

}  // namespace perrin
