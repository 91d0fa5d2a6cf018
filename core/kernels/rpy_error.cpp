#include "core/kernels/rpy_error.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/kernels/rpy_window.hpp"
#include "core/math/quadrature.hpp"

namespace perrin {
namespace {

constexpr double kPi = std::numbers::pi;

double even_power(double x, int order) {
  const double x2 = x * x;
  return x2 * x2 * (order == 4 ? 1 : order == 6 ? x2 : x2 * x2);
}

struct AxisError {
  double pair_squared, self;
};

/// A mode v cycles a cell along one axis has aliases of relative size (v / (v -+ 1))^p. Between two
/// particles they add in squares. A particle's own add linearly, and vary with its place in a cell.
AxisError axis_error(const RpyWindow<double>& window, double spacing, int order) {
  static const std::vector<QuadratureNode> radial = gauss_legendre(16);
  static const std::vector<QuadratureNode> angular = gauss_legendre(8);
  const double band = std::sqrt(window.band_squared());
  AxisError sum{};
  for (const auto& [x, radial_weight] : radial) {
    const double k = band * x;
    const double green = window.green(k * k);
    const double shell = band * radial_weight * k * k / (2 * kPi * kPi);
    const double along_axis = k * spacing / (2 * kPi);
    const double held = std::min(1.0, 0.5 / along_axis);  // the share of directions below Nyquist
    double squared = 1 - held;
    double linear = (1 - held) / 2;
    for (const auto& [cosine, weight] : angular) {
      const double v = along_axis * held * cosine;
      const double lower = even_power(v / (1 - v), order);
      const double upper = even_power(v / (1 + v), order);
      const double total = 1 + lower * lower + upper * upper;
      squared += held * weight * (1 - 1 / (total * total));
      linear += held * weight * (lower + upper) / (total * total);
    }
    sum.pair_squared += shell * green * green * squared * 2 / 3;
    sum.self += shell * std::abs(green) * linear;
  }
  return sum;
}

}  // namespace

double truncation_error(double cutoff, double shape, double density) {
  // A fit, good to 15%, to the integral of the dropped tensor's square over r > r_c.
  const double tail = 1.6 * std::max(0.2, std::abs(1 - 0.7 * shape / (cutoff * cutoff)));
  return std::sqrt(density * cutoff) * tail * shape / std::sinh(shape);
}

double mesh_error(double cutoff, double shape, Vec3d spacing, int order, double density) {
  const auto window = RpyWindow<double>::of(cutoff, shape);
  double squared = 0;
  AxisError along{};
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == 0 || spacing[axis] != spacing[axis - 1]) {
      along = axis_error(window, spacing[axis], order);
    }
    squared += density * along.pair_squared + 1.3 * along.self * along.self;
  }
  return std::sqrt(squared);
}

}  // namespace perrin
