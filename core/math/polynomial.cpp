#include "core/math/polynomial.hpp"

#include <cmath>
#include <numbers>

namespace perrin {
namespace {

/// T_n at a node. Reducing the angle first keeps high orders exact.
double chebyshev_at(int n, int node, int nodes) {
  return std::cos(std::numbers::pi / (2 * nodes) * (n * (2 * node + 1) % (4 * nodes)));
}

}  // namespace

std::vector<double> chebyshev_nodes(int count) {
  std::vector<double> nodes(count);
  for (int i = 0; i < count; ++i) nodes[i] = chebyshev_at(1, i, count);
  return nodes;
}

std::vector<double> interpolate(std::span<const double> values) {
  const int terms = static_cast<int>(values.size());
  std::vector<double> sum(terms);
  std::vector<double> current(terms + 1);   // T_n
  std::vector<double> previous(terms + 1);  // T_{n-1}, and T_{-1} = t
  current[0] = previous[1] = 1;
  for (int n = 0; n < terms; ++n) {
    double amplitude = 0;
    for (int i = 0; i < terms; ++i) amplitude += values[i] * chebyshev_at(n, i, terms);
    amplitude *= (n == 0 ? 1.0 : 2.0) / terms;
    for (int d = 0; d < terms; ++d) sum[d] += amplitude * current[d];
    for (int d = 0; d <= terms; ++d) previous[d] = (d > 0 ? 2 * current[d - 1] : 0) - previous[d];
    current.swap(previous);
  }
  return sum;
}

std::vector<double> substitute(std::span<const double> p, double scale, double offset) {
  std::vector<double> result(p.size());
  for (std::size_t n = p.size(); n-- > 0;) {
    for (std::size_t d = p.size() - 1; d > 0; --d) {
      result[d] = offset * result[d] + scale * result[d - 1];
    }
    result[0] = offset * result[0] + p[n];
  }
  return result;
}

}  // namespace perrin
