#include "core/mobility/suspension.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace perrin {
namespace {

/// Of the even ball with their radius of gyration.
double volume_of_cloud(std::span<const Vec3d> positions) {
  const auto count = static_cast<double>(positions.size());
  const Vec3d centre = 1 / count * std::accumulate(positions.begin(), positions.end(), Vec3d{});
  double mean_square = 0;
  for (const Vec3d x : positions) mean_square += dot(x - centre, x - centre) / count;
  return mean_square > 0 ? 4 * std::numbers::pi / 3 * std::pow(mean_square * 5 / 3, 1.5) : count;
}

}  // namespace

double spacing_unit(const Box& box, std::span<const Vec3d> positions) {
  const double volume = box.is_open() ? volume_of_cloud(positions) : box.volume();
  return std::cbrt(volume / static_cast<double>(positions.size())) / kSpacingOfPoints;
}

Suspension Suspension::of_spheres(const Box& box, std::span<const double> radii, double viscosity) {
  if (std::ranges::count(radii, radii.front()) == std::ssize(radii)) {
    return {box, radii.front(), viscosity};
  }
  const auto sizes = std::make_shared<const Sizes>(radii);
  return {box, sizes->unit(), viscosity, {.sizes = sizes}};
}

Suspension Suspension::of_points(const Box& box, std::shared_ptr<const Kernel> kernel,
                                 std::span<const Vec3d> positions) {
  const double unit = spacing_unit(box, positions);
  return {.box = box,
          .radius = unit,
          .interaction = {.kernel = std::make_shared<const PointKernel>(std::move(kernel), unit)}};
}

}  // namespace perrin
