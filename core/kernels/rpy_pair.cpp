#include "core/kernels/rpy_pair.hpp"

#include <cmath>

#include "core/kernels/rpy_window.hpp"
#include "core/kernels/transform.hpp"

namespace perrin {
namespace {

template <class Real>
EvenTensor<Real> fit_in_space(const Green<double>& green, double cutoff) {
  const auto nodes = wave_nodes(green, std::sqrt(green.window.band_squared()), cutoff);
  return EvenTensor<Real>::fit(
      [&](double t) { return flow_in_space(nodes, cutoff * std::sqrt((t + 1) / 2)); });
}

}  // namespace

template <class Real>
RpyPair<Real> RpyPair<Real>::fit(double cutoff, double shape) {
  return {Real(cutoff * cutoff), Real(2 / (cutoff * cutoff)),
          fit_in_space<Real>(rpy_green(cutoff, shape), cutoff)};
}

template <class Real>
MixturePair<Real> MixturePair<Real>::fit(double cutoff, double shape) {
  const auto window = Window<double>::of(cutoff, shape);
  const auto term = [&](double first, double second, bool with_constant) {
    Green<double> green = stokes_green(window, first, second);
    if (!with_constant) green.numerator.coefficient[0] = 0;
    return fit_in_space<Real>(green, cutoff);
  };
  return {Real(cutoff * cutoff),
          Real(2 / (cutoff * cutoff)),
          {term(window.moment, 0, true), term(-1.0 / 6, 0, false), term(0, 1.0 / 36, false)}};
}

template struct RpyPair<float>;
template struct RpyPair<double>;
template struct MixturePair<float>;
template struct MixturePair<double>;

}  // namespace perrin
