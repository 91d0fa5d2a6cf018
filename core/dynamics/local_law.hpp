#pragma once

#include <cmath>

#include "core/dynamics/force_sums.hpp"

// The forces that need no search: those of bonds, angles, dihedrals and walls.
namespace perrin {

enum class BondedShape { kHarmonic, kFene, kCoulomb, kAngle, kDihedral };

struct BondedPotential {
  BondedShape shape;
  double strength = 0;
  /// A bond's rest length, FENE's greatest, Coulomb's inverse screening length, or an angle in
  /// degrees.
  double parameter = 0;
  int multiplicity = 1;

  [[nodiscard]] PERRIN_PORTABLE int members() const {
    return shape == BondedShape::kDihedral ? 4 : shape == BondedShape::kAngle ? 3 : 2;
  }

  [[nodiscard]] PERRIN_PORTABLE EnergyKind kind() const {
    if (members() > 2) return members() == 3 ? EnergyKind::kAngle : EnergyKind::kDihedral;
    return shape == BondedShape::kCoulomb ? EnergyKind::kCoulomb : EnergyKind::kBond;
  }

  /// As a spring between neighbours that are `spacing` apart.
  [[nodiscard]] double stiffness_at(double spacing) const {
    if (members() > 2) return 3 * std::abs(strength) * std::pow(multiplicity / spacing, 2);
    return shape == BondedShape::kFene ? 4 * strength : strength;  // at two thirds of its length
  }

  /// On member `role` of a link whose members follow each other by `steps`. A broken FENE bond
  /// gives NaN.
  [[nodiscard]] PERRIN_PORTABLE ForceAndEnergy on(int role, const Vec3d* steps) const {
    if (shape == BondedShape::kAngle) return bend(role, -1.0 * steps[0], steps[1]);
    if (shape == BondedShape::kDihedral)
      return twist(role, -1.0 * steps[0], -1.0 * steps[1], steps[2]);
    const double r = norm(steps[0]);
    const Vec3d way = (role == 0 ? 1.0 : -1.0) * steps[0];
    if (shape == BondedShape::kFene) {
      const double slack = 1 - r * r / (parameter * parameter);
      return {(slack > 0 ? strength / slack : NAN) * way,
              -strength / 4 * parameter * parameter * std::log(slack)};
    }
    const double inverse = r > 0 ? 1 / r : 0;
    if (shape == BondedShape::kHarmonic) {
      return {strength * (1 - parameter * inverse) * way,
              strength / 4 * (r - parameter) * (r - parameter)};
    }
    const double energy = strength * std::exp(-parameter * r) * inverse;
    return {-energy * (parameter + inverse) * inverse * way, energy / 2};
  }

 private:
  static constexpr double kDegree = 0.017453292519943295;

  /// u and v lead from the middle to the ends.
  [[nodiscard]] PERRIN_PORTABLE ForceAndEnergy bend(int role, Vec3d u, Vec3d v) const {
    const Vec3d normal = cross(u, v);
    const double excess = std::atan2(norm(normal), dot(u, v)) - parameter * kDegree;
    const double energy = strength / 6 * excess * excess;
    if (dot(normal, normal) == 0) return {{}, energy};
    const Vec3d first = 1 / dot(u, u) * cross(u, normal);
    const Vec3d last = 1 / dot(v, v) * cross(normal, v);
    const Vec3d gradient = role == 0 ? first : role == 2 ? last : -1.0 * (first + last);
    return {-strength * excess / norm(normal) * gradient, energy};
  }

  /// In the form of Blondel and Karplus (1996), which is regular in the plane.
  [[nodiscard]] PERRIN_PORTABLE ForceAndEnergy twist(int role, Vec3d f, Vec3d g, Vec3d h) const {
    const Vec3d a = cross(f, g);
    const Vec3d b = cross(h, g);
    if (dot(a, a) == 0 || dot(b, b) == 0) return {{}, strength / 4};
    const double length = norm(g);
    const double phase =
        multiplicity * std::atan2(dot(cross(b, a), g) / length, dot(a, b)) - parameter * kDegree;
    const Vec3d first = -length / dot(a, a) * a;
    const Vec3d last = length / dot(b, b) * b;
    const Vec3d shared = 1 / dot(g, g) * (dot(f, g) * first + dot(h, g) * last);
    const Vec3d gradient = role == 0   ? first
                           : role == 3 ? last
                           : role == 1 ? -1.0 * (first + shared)
                                       : shared - last;
    return {strength * multiplicity * std::sin(phase) * gradient,
            strength / 4 * (1 + std::cos(phase))};
  }
};

/// A harmonic push on whatever of a sphere is beyond a plane, or outside a sphere.
struct Wall {
  double stiffness = 0;
  Vec3d point{};      ///< on the plane, or the sphere's centre
  Vec3d normal{};     ///< the plane's, towards the fluid
  double radius = 0;  ///< 0 for a plane

  [[nodiscard]] PERRIN_PORTABLE ForceAndEnergy on(Vec3d position, double own_radius) const {
    const Vec3d inward = radius > 0 ? point - position : normal;
    const double length = norm(inward);
    const double depth =
        own_radius - (radius > 0 ? radius - length : dot(position - point, normal) / length);
    if (depth <= 0) return {};
    return {(length > 0 ? stiffness * depth / length : 0) * inward, stiffness / 2 * depth * depth};
  }
};

/// Each particle works out its own part of each of its links, so nothing is added out of order.
struct LocalLaw {
  struct Link {
    int members[4];
    int potential;
  };

  const int* starts = nullptr;  ///< by particle, into `links_of`; null without links
  const int* links_of = nullptr;
  const Link* links = nullptr;
  const BondedPotential* potentials = nullptr;
  double longest = HUGE_VAL;  ///< a bond this long may turn to another image, and counts as broken
  const int* wall_starts = nullptr;  ///< by type, into `walls`; null without walls
  const Wall* walls = nullptr;

  template <class Nearest, class Sum>
  PERRIN_PORTABLE void add(int id, int type, double radius, const Vec3d* positions, Nearest nearest,
                           Sum& sum) const {
    if (wall_starts != nullptr) {
      for (int n = wall_starts[type]; n < wall_starts[type + 1]; ++n)
        sum.add(EnergyKind::kExternal, walls[n].on(positions[id], radius), {});
    }
    if (starts == nullptr) return;
    for (int n = starts[id]; n < starts[id + 1]; ++n) {
      const Link& link = links[links_of[n]];
      const BondedPotential& potential = potentials[link.potential];
      Vec3d steps[3] = {};
      Vec3d arm{};  // from the first member
      int role = 0;
      PERRIN_UNROLL
      for (int m = 1; m < 4; ++m) {
        if (m >= potential.members()) continue;
        steps[m - 1] = nearest(positions[link.members[m]] - positions[link.members[m - 1]]);
        if (link.members[m] == id) {
          role = m;
          arm = steps[0] + steps[1] + steps[2];
        }
        const bool may_jump = dot(steps[m - 1], steps[m - 1]) >= longest * longest;
        if (may_jump && potential.shape != BondedShape::kCoulomb)
          sum.add(potential.kind(), {{NAN, 0, 0}, 0}, {});
      }
      sum.add(potential.kind(), potential.on(role, steps), arm);
    }
  }
};

}  // namespace perrin
