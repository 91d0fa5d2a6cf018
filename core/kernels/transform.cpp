#include "core/kernels/transform.hpp"

#include <algorithm>
#include <numbers>

#include "core/math/quadrature.hpp"

namespace perrin {

std::vector<WaveNode> wave_nodes(const std::function<double(double)>& multiplier, double band,
                                 double reach, double screening) {
  constexpr double kPhaseOfPanel = 24;  // which the rule follows to rounding
  static const std::vector<QuadratureNode> rule = gauss_legendre(20);
  const double widest = band / std::max(2.0, std::ceil(band * reach / kPhaseOfPanel));
  std::vector<WaveNode> nodes;
  for (double from = 0; from < band * (1 - 1e-12);) {
    const double from_pole = screening > 0 ? 2 * std::max({from, screening, 1e-14 * band}) : widest;
    const double width = std::min({widest, from_pole, band - from});
    for (const auto& [x, weight] : rule) {
      const double k = from + width * x;
      const double shell = width * weight * k * k / (2 * std::numbers::pi * std::numbers::pi);
      nodes.push_back({k, shell * multiplier(k * k)});
    }
    from += width;
  }
  return nodes;
}

PairTensor<double> flow_in_space(const std::vector<WaveNode>& nodes, double r) {
  PairTensor<double> sum{};
  for (const auto& [k, weight] : nodes) sum = sum + weight * flow_of_mode(k, Phasor::of(k * r));
  return sum;
}

PairTensor<double> potential_in_space(const std::vector<WaveNode>& nodes, double r) {
  PairTensor<double> sum{};
  for (const auto& [k, weight] : nodes) {
    const Vec3d j = reduced_bessels(Phasor::of(k * r));
    sum = sum + weight * PairTensor<double>{j.x, k * k * j.y};
  }
  return sum;
}

}  // namespace perrin
