#pragma once

#include <vector>

namespace perrin {

struct QuadratureNode {
  double x, weight;
};

/// The Gauss-Legendre rule on [0, 1].
std::vector<QuadratureNode> gauss_legendre(int nodes);

}  // namespace perrin
