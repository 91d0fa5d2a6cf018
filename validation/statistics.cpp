#include "validation/statistics.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/math/quadrature.hpp"

namespace perrin::validation {

Measurement Measurement::of(const Estimate& estimate) {
  return {estimate.value, estimate.error.value_or(NAN), estimate.blocks - 1.0};
}

Measurement operator*(double factor, Measurement measurement) {
  return {factor * measurement.value, std::abs(factor) * measurement.error, measurement.freedom};
}

Measurement operator+(Measurement a, Measurement b) {
  const double error = std::hypot(a.error, b.error);
  if (error == 0) return Measurement::exact(a.value + b.value);
  const auto doubt = [&](Measurement part) {
    return std::pow(part.error / error, 4) / part.freedom;
  };
  return {a.value + b.value, error, 1 / (doubt(a) + doubt(b))};
}

Measurement operator-(Measurement a, Measurement b) { return a + -1 * b; }

Measurement operator/(Measurement a, Measurement b) {
  const double ratio = a.value / b.value;
  return Measurement::exact(ratio) + 1 / b.value * (a - ratio * b);
}

Measurement mean_of(std::span<const double> samples) {
  if (samples.empty()) return {};
  std::vector<BlockSum> blocks(kBlocks);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    BlockSum& block = blocks[i * kBlocks / samples.size()];
    block.sum += samples[i];
    ++block.samples;
  }
  return Measurement::of(mean_of_blocks(blocks));
}

Line fit_line(std::span<const double> x, std::span<const Measurement> y) {
  const auto count = static_cast<double>(x.size());
  const double centre = std::accumulate(x.begin(), x.end(), 0.0) / count;
  double spread = 0;
  for (const double one : x) spread += (one - centre) * (one - centre);

  Line line{Measurement::exact(0), Measurement::exact(0)};
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double leverage = (x[i] - centre) / spread;
    line.slope = line.slope + leverage * y[i];
    line.intercept = line.intercept + (1 / count - centre * leverage) * y[i];
  }
  return line;
}

// With t = sqrt(freedom) tan(angle), the density is proportional to cos(angle)^(freedom - 1).
double student_quantile(double probability, double freedom) {
  constexpr double kAsGoodAsInfinite = 1e4;
  constexpr double kRightAngle = std::numbers::pi / 2;
  if (!(freedom >= 1)) return NAN;
  freedom = std::min(freedom, kAsGoodAsInfinite);
  const double end = std::min(kRightAngle, 12 / std::sqrt(freedom));
  const std::vector<QuadratureNode> nodes = gauss_legendre(48);
  const auto tail = [&](double angle) {
    double sum = 0;
    for (const auto [x, weight] : nodes) {
      sum += weight * std::pow(std::cos(std::lerp(angle, end, x)), freedom - 1);
    }
    return sum * (end - angle);
  };

  const double wanted = probability * tail(0);
  double low = 0;
  double high = end;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = std::midpoint(low, high);
    (tail(middle) > wanted ? low : high) = middle;
  }
  return std::sqrt(freedom) * std::tan(low);
}

}  // namespace perrin::validation
