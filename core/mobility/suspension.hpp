#pragma once

#include <numbers>

#include "core/math/box.hpp"
#include "core/settings.hpp"

namespace perrin {

/// Equal spheres in a periodic box.
struct Suspension {
  Box box;
  double radius = 1;
  double viscosity = Fluid{}.viscosity;
};

inline double stokes_mobility(double radius, double viscosity) {
  return 1 / (6 * std::numbers::pi * viscosity * radius);
}

}  // namespace perrin
