#include "core/kernels/error_estimates.hpp"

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

/// The wave half of a typical pair, and what its errors weigh in the tolerance's measure.
struct TypicalPair {
  Green<double> green;
  double weight;
};

TypicalPair typical_pair(const Interaction& interaction, double cutoff, double shape) {
  if (!interaction.sizes) {
    return {interaction.green(cutoff, shape), interaction.kernel ? kSpacingOfPoints : 1};
  }
  const auto window = Window<double>::of(cutoff, shape);
  const double mean_square = interaction.sizes->census(cutoff, shape).mean_square;
  const double b = faxen_factor(std::sqrt(mean_square));
  return {stokes_green(window, window.moment + 2 * b, b * b), std::sqrt(mean_square)};
}

struct AxisError {
  double pair_squared, self;
  double gradient_squared, self_gradient;
};

/// A mode v cycles a cell along one axis has aliases of relative size (v / (v -+ 1))^p. Between two
/// particles they add in squares. A particle's own add linearly, and vary with its place in a cell.
/// In a gradient each alias counts by its wave number.
AxisError axis_error(const Green<double>& multiplier, double spacing, int order) {
  static const std::vector<QuadratureNode> radial = gauss_legendre(16);
  static const std::vector<QuadratureNode> angular = gauss_legendre(8);
  const double band = std::sqrt(multiplier.window.band_squared());
  const double mesh_wave = 2 * kPi / spacing;
  AxisError sum{};
  for (const auto& [x, radial_weight] : radial) {
    const double k = band * x;
    const double green = multiplier(k * k);
    const double shell = band * radial_weight * k * k / (2 * kPi * kPi);
    const double along_axis = k / mesh_wave;
    const double held = std::min(1.0, 0.5 / along_axis);  // the share of directions below Nyquist
    double squared = 1 - held;
    double linear = (1 - held) / 2;
    double steep = 0;
    for (const auto& [cosine, weight] : angular) {
      const double v = along_axis * held * cosine;
      const double lower = even_power(v / (1 - v), order);
      const double upper = even_power(v / (1 + v), order);
      const double total = 1 + lower * lower + upper * upper;
      squared += held * weight * (1 - 1 / (total * total));
      linear += held * weight * (lower + upper) / (total * total);
      steep += held * weight * (lower * lower * (1 - 2 * v) + upper * upper * (1 + 2 * v)) / total;
    }
    sum.pair_squared += shell * green * green * squared;
    sum.self += shell * std::abs(green) * linear;
    sum.gradient_squared +=
        shell * green * green * (k * k * squared + mesh_wave * mesh_wave * steep);
  }
  sum.self_gradient = mesh_wave * sum.self;
  return sum;
}

}  // namespace

double truncation_error(const Interaction& interaction, double cutoff, double shape,
                        double density) {
  // A fit, good to 15%, to the integral of the dropped tensor's square over r > r_c.
  const double unit = std::sqrt(density * cutoff) / std::sinh(shape);
  if (interaction.form() == Form::kEqualSpheres) {
    return unit * 1.6 * shape * std::max(0.2, std::abs(1 - 0.7 * shape / (cutoff * cutoff)));
  }
  // In general it follows the step with which the multiplier ends. A term in k^4 rings the most.
  const auto [green, weight] = typical_pair(interaction, cutoff, shape);
  const auto [constant, linear, quadratic] = green.numerator.coefficient;
  const double band_squared = green.window.band_squared();
  const double step = std::hypot(std::max(std::abs(constant + linear), std::abs(constant)),
                                 quadratic * shape * shape / 18) *
                      band_squared / (band_squared + green.screening_squared);
  if (!interaction.is_scalar()) return unit * weight * 0.16 * step;
  return unit * weight * 0.2 * step * std::max(1.0, kSpacingOfPoints * std::sqrt(band_squared / 3));
}

double mesh_error(const Interaction& interaction, double cutoff, double shape, Vec3d spacing,
                  int order, double density) {
  const auto [green, weight] = typical_pair(interaction, cutoff, shape);
  double squared = 0;
  double of_gradient = 0;
  AxisError along{};
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == 0 || spacing[axis] != spacing[axis - 1]) {
      along = axis_error(green, spacing[axis], order);
    }
    squared += density * along.pair_squared * 2 / 3 + 1.3 * along.self * along.self;
    of_gradient += density * along.gradient_squared + 0.5 * std::pow(along.self_gradient, 2);
  }
  if (!interaction.is_scalar()) return weight * std::sqrt(squared);
  return weight * std::sqrt(std::max(2 * squared, std::pow(kSpacingOfPoints, 2) * of_gradient));
}

double tail_error(const PointKernel& kernel, double cutoff, double density) {
  const double size = kernel.size_of(kernel.in_open_space(cutoff), cutoff);
  const double sources = density * 4 * kPi * cutoff * cutoff / kernel.screening();
  return size * std::sqrt(sources / 2);
}

}  // namespace perrin
