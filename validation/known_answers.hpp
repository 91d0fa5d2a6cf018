#pragma once

#include <array>
#include <cmath>
#include <numbers>

// Closed forms, which share no code with the engine. Lengths are in radii, and mobilities in units
// of 1 / (6 pi eta a).
namespace perrin::validation {

inline constexpr double kSphereVolume = 4 * std::numbers::pi / 3;
inline constexpr double kHasimotoConstant = 2.8372974794806;

/// A sphere among its images in a cube.
inline double hasimoto(double edge) {
  return 1 - kHasimotoConstant / edge + kSphereVolume / std::pow(edge, 3);
}

/// With Lz / Lx = Lz / Ly at this ratio, the mobility along x and y has no 1/L term.
inline constexpr double kMagicAspect = 2.7933596497;

/// A sphere in that box, along each axis. The terms in 1/V come from a direct Ewald sum.
inline std::array<double, 3> mobility_in_magic_box(double width) {
  const double height = kMagicAspect * width;
  const double volume = width * width * height;
  const double across = 1 - 0.025348 / volume;
  return {across, across, 1 - 8.1711245653 / height + 12.617067 / volume};
}

struct PairMobility {
  double along, across;  ///< the line of centres
};

/// The RPY tensor of two spheres in a cube, averaged over the direction between them, up to half an
/// edge apart. The images add a regular Stokes flow that a uniform pressure gradient drives, and
/// the only isotropic part of such a flow is a constant plus (2 pi / 5 V) (2 r^2 I - r r).
inline PairMobility mean_pair_mobility(double r, double edge) {
  const double images = hasimoto(edge) - 1;
  const double backflow = 2 * std::numbers::pi / 5 * r * r / std::pow(edge, 3);
  const double along = r < 2 ? 1 - 3 * r / 16 : 1.5 / r - 1 / (r * r * r);
  const double across = r < 2 ? 1 - 9 * r / 32 : 0.75 / r + 0.5 / (r * r * r);
  return {along + images + backflow, across + images + 2 * backflow};
}

inline double carnahan_starling_contact(double phi) { return (1 - phi / 2) / std::pow(1 - phi, 3); }

inline double lattice_settling(double coefficient, double phi) {
  return 1 - coefficient * std::cbrt(phi) + phi;
}

/// RPY integrated over the Percus-Yevick g(r), less what a periodic box of `count` spheres lacks.
inline double hard_sphere_settling(double phi, double count) {
  const double compressibility = std::pow(1 - phi, 4) / std::pow(1 + 2 * phi, 2);
  const double edge = std::cbrt(kSphereVolume * count / phi);
  return std::pow(1 - phi, 3) / (1 + 2 * phi) + phi * phi / 5 -
         kHasimotoConstant * compressibility / edge;
}

}  // namespace perrin::validation
