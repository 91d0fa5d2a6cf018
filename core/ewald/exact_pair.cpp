#include "core/ewald/exact_pair.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace perrin::exact {
namespace {

/// F_n(z), the integral of t^2n exp(-z t^2) over [0, 1], for n = 0 to 3. Every term of the series
/// and of the downward recurrence is positive, so nothing cancels near z = 0.
std::array<double, 4> boys_functions(double z) {
  double sum = 0;
  double term = 1.0 / 7;
  for (int odd = 9; term > 1e-18 * sum; odd += 2) {
    sum += term;
    term *= 2 * z / odd;
  }
  const double gaussian = std::exp(-z);
  std::array<double, 4> f{0, 0, 0, gaussian * sum};
  for (int n = 2; n >= 0; --n) f[n] = (2 * z * f[n + 1] + gaussian) / (2 * n + 1);
  return f;
}

/// The wave half in open space is 3/4 (I lap - grad grad) psi, where psi = (1 + lap / 3) phi and
/// phi is r smoothed so that d phi / d(r^2) = erf(xi r) / 2r = xi F_0(xi^2 r^2) / sqrt(pi). With
/// primes for d / d(r^2) that is 3 (psi' + r^2 psi'') I - 3 psi'' r r.
PairMobility screening(double xi, double r_squared) {
  const double xi2 = xi * xi;
  const double z = xi2 * r_squared;
  const auto f = boys_functions(z);
  const double unit = xi * std::numbers::inv_sqrtpi;
  const double first = unit * (f[0] + xi2 * (4 * z * f[2] - 10 * f[1]) / 3);
  const double second = unit * xi2 * (xi2 * (14 * f[2] - 4 * z * f[3]) / 3 - f[1]);
  return {-3 * (first + r_squared * second), 3 * second};
}

void add_scaled(PairMobility& sum, double factor, PairMobility term) {
  sum.identity += factor * term.identity;
  sum.dyad += factor * term.dyad;
}

template <class Function>
std::vector<PairMobility> chebyshev_series(const Function& function, int nodes) {
  std::vector<PairMobility> series(nodes);
  for (int node = 0; node < nodes; ++node) {
    const double angle = std::numbers::pi / (2 * nodes);
    const PairMobility value = function(std::cos(angle * (2 * node + 1)));
    for (int n = 0; n < nodes; ++n) {
      const double cosine = std::cos(angle * (n * (2 * node + 1) % (4 * nodes)));
      add_scaled(series[n], (n == 0 ? 1 : 2) * cosine / nodes, value);
    }
  }
  return series;
}

/// Powers of t are safe here: for a Gaussian their coefficients add up to its largest value.
std::vector<PairMobility> falling_powers(const std::vector<PairMobility>& series) {
  const std::size_t size = series.size();
  std::vector<PairMobility> powers(size);
  std::vector<double> current(size + 1);  // T_n
  std::vector<double> other(size + 1);    // T_(n-1), which becomes T_(n+1)
  current[0] = 1;
  other[1] = 1;
  for (const PairMobility coefficient : series) {
    other[0] = -other[0];
    for (std::size_t p = 0; p < size; ++p) {
      add_scaled(powers[size - 1 - p], current[p], coefficient);
      other[p + 1] = 2 * current[p] - other[p + 1];
    }
    current.swap(other);
  }
  return powers;
}

/// Interpolates a function of r^2 at `nodes` points and drops the terms that are smaller than what
/// the cutoff drops.
template <class Function>
PairPolynomial fit(const Function& function, const Split& split, double inner, double outer,
                   int nodes) {
  const double middle = (outer * outer + inner * inner) / 2;
  const double half_width = (outer * outer - inner * inner) / 2;
  auto series =
      chebyshev_series([&](double t) { return function(middle + half_width * t); }, nodes);
  const double negligible = split.xi() * std::exp(-split.decay * split.decay);
  const auto is_negligible = [&](PairMobility term) {
    return std::abs(term.identity) + outer * outer * std::abs(term.dyad) < negligible;
  };
  constexpr int kGroup = PairPolynomial::kTermsAtOnce;
  while (series.size() > kGroup &&
         std::all_of(series.end() - kGroup, series.end(), is_negligible)) {
    series.resize(series.size() - kGroup);
  }
  return {1 / half_width, -middle / half_width, falling_powers(series)};
}

}  // namespace

PairPolynomial fit_screening(const Split& split) {
  constexpr int kNodes = 44;  // reaches rounding at the largest decay
  return fit([&](double r_squared) { return screening(split.xi(), r_squared); }, split, 0,
             split.cutoff, kNodes);
}

std::optional<PairPolynomial> fit_shell(const Split& split, double inner, double outer) {
  constexpr int kNodes = 24;
  if (inner < 2) return std::nullopt;  // the mobility is not smooth at contact
  const auto near = [&](double r_squared) {
    PairMobility pair = screening(split.xi(), r_squared);
    add_scaled(pair, 1, open_space_pair(r_squared));
    return pair;
  };
  PairPolynomial polynomial = fit(near, split, inner, outer, kNodes);
  if (polynomial.terms.size() == kNodes) return std::nullopt;
  return polynomial;
}

}  // namespace perrin::exact
