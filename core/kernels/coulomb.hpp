#pragma once

#include <cmath>
#include <numbers>

#include "core/kernels/pair_tensor.hpp"
#include "perrin/kernel.hpp"

namespace perrin {

/// exp(-kappa r) / r
class Coulomb final : public ScalarKernel {
 public:
  explicit Coulomb(double screening = 0) : screening_(screening) {}

  [[nodiscard]] double fourier(double k_squared) const override {
    return 4 * std::numbers::pi / (k_squared + screening_ * screening_);
  }
  [[nodiscard]] double screening() const override { return screening_; }
  [[nodiscard]] Potential at(double r) const override {
    const double value = std::exp(-screening_ * r) / r;
    return {value, -value * (screening_ + 1 / r)};
  }

 private:
  double screening_;
};

/// The same for a direct sum in open space, which no polynomial could follow.
template <class Real>
struct CoulombPair {
  Real screening;

  /// Only the screened form pays for an exponential.
  template <bool Screened>
  [[nodiscard]] PERRIN_PORTABLE PairTensor<Real> at(Real r_squared) const {
    const Real inverse = r_squared > 0 ? inverse_sqrt(r_squared) : 0;
    if constexpr (!Screened) return {inverse, inverse * inverse * inverse};
    const Real value = std::exp(-screening * r_squared * inverse) * inverse;
    return {value, value * (screening + inverse) * inverse};
  }
};

}  // namespace perrin
