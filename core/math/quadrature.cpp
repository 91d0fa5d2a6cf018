#include "core/math/quadrature.hpp"

#include <cmath>
#include <numbers>

namespace perrin {

std::vector<QuadratureNode> gauss_legendre(int nodes) {
  std::vector<QuadratureNode> rule;
  for (int i = 0; i < nodes; ++i) {
    double x = std::cos(std::numbers::pi * (i + 0.75) / (nodes + 0.5));
    double slope = 0;
    for (int newton = 0; newton < 6; ++newton) {
      const double value = std::legendre(nodes, x);
      slope = nodes * (x * value - std::legendre(nodes - 1, x)) / (x * x - 1);
      x -= value / slope;
    }
    rule.push_back({(1 - x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return rule;
}

}  // namespace perrin
