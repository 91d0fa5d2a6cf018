#include "core/kernels/rpy_pair.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include "core/kernels/rpy_window.hpp"
#include "core/math/quadrature.hpp"

namespace perrin {
namespace {

/// The wave half in free space: A = (3/pi) Int w (2 j0 - j2)/3 dk and B = (3/pi) Int w j2 dk.
PairTensor<double> smooth_part(const RpyWindow<double>& window, double r) {
  static const std::vector<QuadratureNode> rule = gauss_legendre(48);
  const double band = std::sqrt(window.band_squared());
  PairTensor<double> sum{};
  for (const auto& [x, weight] : rule) {
    const double k = band * x;
    const double density = 3 / std::numbers::pi * band * weight * window.weight(k * k);
    const double j2 = std::sph_bessel(2, k * r);
    sum.isotropic += density * (2 * std::sin(k * r) / (k * r) - j2) / 3;
    sum.axial += density * j2 / (r * r);
  }
  return sum;
}

double chebyshev_angle(int node, int nodes) { return std::numbers::pi * (node + 0.5) / nodes; }

/// The monomial coefficients of the polynomial through values at the Chebyshev nodes.
template <class Real>
void interpolate(const std::vector<double>& values, Real* monomials) {
  const int terms = static_cast<int>(values.size());
  std::vector<double> sum(terms);
  std::vector<double> current(terms + 1);   // T_n
  std::vector<double> previous(terms + 1);  // T_{n-1}, and T_{-1} = t
  current[0] = previous[1] = 1;
  for (int n = 0; n < terms; ++n) {
    double amplitude = 0;
    for (int i = 0; i < terms; ++i)
      amplitude += values[i] * std::cos(n * chebyshev_angle(i, terms));
    amplitude *= (n == 0 ? 1.0 : 2.0) / terms;
    for (int d = 0; d < terms; ++d) sum[d] += amplitude * current[d];
    for (int d = 0; d <= terms; ++d) previous[d] = (d > 0 ? 2 * current[d - 1] : 0) - previous[d];
    current.swap(previous);
  }
  for (int d = 0; d < terms; ++d) monomials[d] = static_cast<Real>(sum[d]);
}

}  // namespace

template <class Real>
RpyPair<Real> RpyPair<Real>::fit(double cutoff, double shape) {
  const auto window = RpyWindow<double>::of(cutoff, shape);
  std::vector<double> isotropic_values;
  std::vector<double> axial_values;
  for (int i = 0; i < kTerms; ++i) {
    const auto tensor = smooth_part(window, cutoff * std::cos(chebyshev_angle(i, kTerms) / 2));
    isotropic_values.push_back(tensor.isotropic);
    axial_values.push_back(tensor.axial);
  }
  RpyPair pair{Real(cutoff * cutoff), Real(2 / (cutoff * cutoff)), {}, {}};
  interpolate(isotropic_values, pair.isotropic);
  interpolate(axial_values, pair.axial);
  return pair;
}

template struct RpyPair<float>;
template struct RpyPair<double>;

}  // namespace perrin
