#include "core/kernels/large_spheres.hpp"

#include "core/math/constants.hpp"
#include "core/math/quadrature.hpp"

namespace perrin {

std::vector<WaveNode> large_pair_nodes(double cutoff, double shape, double largest_radius) {
  const Green<double> green = stokes_green(Window<double>::of(cutoff, shape), 0);
  const int count = large_pair_node_count(cutoff, shape, largest_radius);
  const double step = shape / cutoff / count;
  std::vector<WaveNode> nodes;
  for (int n = 0; n < count; ++n) {
    const double k = (n + 0.5) * step;
    nodes.push_back({k, 2 * step * k * k * green(k * k) / (kTwoPi * kTwoPi)});
  }
  return nodes;
}

std::vector<SurfacePoint> surface_points(int degree) {
  const int around = degree + 1;
  std::vector<SurfacePoint> points;
  for (const auto& [x, weight] : gauss_legendre(degree / 2 + 1)) {
    const double height = 2 * x - 1;
    const double width = std::sqrt(1 - height * height);
    for (int i = 0; i < around; ++i) {
      const double angle = kTwoPi * i / around;
      points.push_back(
          {{width * std::cos(angle), width * std::sin(angle), height}, weight / around});
    }
  }
  return points;
}

}  // namespace perrin
