#pragma once

#include <memory>
#include <numbers>
#include <span>

#include "core/kernels/interaction.hpp"
#include "core/math/box.hpp"
#include "core/settings.hpp"

namespace perrin {

/// The particles of a sum, less their positions.
struct Suspension {
  Box box;
  double radius = 1;  ///< the engine's unit of length
  double viscosity = Fluid{}.viscosity;
  Interaction interaction = {};

  /// There is one radius for each.
  static Suspension of_spheres(const Box& box, std::span<const double> radii, double viscosity);
  /// In open space the positions give the points' spacing.
  static Suspension of_points(const Box& box, std::shared_ptr<const Kernel> kernel,
                              std::span<const Vec3d> positions);

  /// In the unit.
  [[nodiscard]] double radius_of(std::size_t particle) const {
    return interaction.sizes ? (*interaction.sizes->radii())[particle] : 1;
  }
};

/// The mean spacing of points, over kSpacingOfPoints.
double spacing_unit(const Box& box, std::span<const Vec3d> positions);

inline double stokes_mobility(double radius, double viscosity) {
  return 1 / (6 * std::numbers::pi * viscosity * radius);
}

}  // namespace perrin
