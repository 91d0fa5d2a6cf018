#include "app/analysis/single_sphere.hpp"

#include <numbers>
#include <vector>

#include "core/ewald/exact_sum.hpp"

namespace perrin {

double stokes_einstein(const Fluid& fluid, double radius) {
  return fluid.kT / (6 * std::numbers::pi * fluid.viscosity * radius);
}

double periodic_self_mobility(const Box& box, double radius) {
  if (box.is_open()) return 1;
  const std::vector<Vec3d> origin{{0, 0, 0}};
  const std::vector<Vec3d> unit_forces{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const std::vector<int> targets{0};
  const std::vector<Vec3d> u = exact_velocities(box, radius, origin, unit_forces, targets);
  return (u[0].x + u[1].y + u[2].z) / 3;
}

}  // namespace perrin
