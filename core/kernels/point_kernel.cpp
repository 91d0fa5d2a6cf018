#include "core/kernels/point_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/errors.hpp"

namespace perrin {
namespace {

// The distances at which a kernel is compared with its far form.
constexpr int kDistances = 38;
constexpr double kNextDistance = 1.1;
double distance_at(int index) { return 2 * std::pow(kNextDistance, index); }

}  // namespace

PointKernel::PointKernel(std::shared_ptr<const Kernel> kernel, double unit)
    : kernel_(std::move(kernel)),
      scalar_(dynamic_cast<const ScalarKernel*>(kernel_.get())),
      flow_(dynamic_cast<const FlowKernel*>(kernel_.get())),
      unit_(unit) {
  if (!(screening() >= 0) || std::isinf(screening())) {
    throw InputError("the kernel's screening() must be finite, and 0 or more");
  }
  const double strength = std::max(std::abs(residue(1e-6)), std::abs(residue(1)));
  scale_ = strength / ((is_scalar() ? 4 : 6) * std::numbers::pi);
  const PairTensor<double> sample = in_open_space(1) + in_open_space(0);
  if (!std::isnormal(scale_) || !std::isfinite(sample.isotropic + sample.axial)) {
    throw InputError("the kernel's values must be finite, and its fourier() must not vanish");
  }
  find_pole();
  measure_core();
}

/// The pole lies at k^2 = -kappa^2, where a kernel need not be defined, so it is extrapolated to.
void PointKernel::find_pole() {
  const double kappa_squared = screening() * screening();
  const double span = std::max(0.05, kappa_squared);
  std::vector<double> values = chebyshev_nodes(8);
  for (double& t : values) t = residue(span * (t + 1) / 2);
  const std::vector<double> series = substitute(interpolate(values), 2 / span, -1);
  for (std::size_t n = series.size() - 1; n > 0; --n) slope_ = series[n] - kappa_squared * slope_;
  at_pole_ = series[0] - kappa_squared * slope_;
}

/// A wave half is the far form, but for rounding, beyond a cutoff with this shape.
void PointKernel::measure_core() {
  constexpr double kExactShape = 30;
  constexpr double kRounding = 1e-10;
  core_beyond_.resize(kDistances + 1);
  for (int i = kDistances - 1; i >= 0; --i) {
    const double r = distance_at(i);
    const auto nodes = wave_nodes(green(r, kExactShape), kExactShape / r, r, screening());
    const double size = size_of(in_open_space(r) - in_space(nodes, r), r);
    if (i == kDistances - 1 && !(size < 1e-7)) {
      throw InputError("the kernel's at() does not fall off as its fourier() and screening() say");
    }
    const double shell = 4 * std::numbers::pi * r * r * r * (kNextDistance - 1);
    core_beyond_[i] =
        std::hypot(core_beyond_[i + 1], size < kRounding ? 0 : size * std::sqrt(shell));
  }
}

double PointKernel::size_of(PairTensor<double> pair, double r) const {
  const double arm = is_scalar() ? kSpacingOfPoints * r : r * r;
  return kSpacingOfPoints * std::max(std::abs(pair.isotropic), arm * std::abs(pair.axial));
}

double PointKernel::reach_of_core(double error, double density) const {
  int i = 0;
  while (core_beyond_[i] * std::sqrt(density) > error) ++i;
  return distance_at(i);
}

double PointKernel::residue(double k_squared) const {
  return (k_squared + screening() * screening()) * kernel_->fourier(k_squared / (unit_ * unit_)) /
         (std::pow(unit_, 3) * scale_);
}

PairTensor<double> PointKernel::in_open_space(double r) const {
  if (r == 0) return {kernel_->self() / scale_, 0};
  if (is_scalar()) {
    const auto [value, slope] = scalar_->at(r * unit_);
    return {value / scale_, -slope * unit_ / (r * scale_)};
  }
  const auto [across, along] = flow_->at(r * unit_);
  return {across / scale_, (along - across) / (r * r * scale_)};
}

PointKernel::Numerator PointKernel::numerator(double window_at_pole, double moment) const {
  const double kappa_squared = screening() * screening();
  if (is_scalar()) {
    const double strength = at_pole_ / window_at_pole;
    return {strength, 0,
            kappa_squared > 0 ? strength / kappa_squared : -moment * strength - slope_};
  }
  // A flow has a second pole, at 0, from its projector.
  const bool merged = moment * kappa_squared < 1e-8;
  return {at_pole_ + kappa_squared * slope_,
          slope_ + at_pole_ * (merged ? moment : (1 - 1 / window_at_pole) / kappa_squared), 0};
}

Green<double> PointKernel::green(double cutoff, double shape) const {
  const auto window = Window<double>::of(cutoff, shape);
  const double kappa_squared = screening() * screening();
  const auto [constant, slope, mean_mode] = numerator(window(-kappa_squared), window.moment);
  return {window, {{constant, slope * window.band_squared()}}, kappa_squared, mean_mode};
}

template <class Real>
FittedPair<Real> FittedPair<Real>::fit(const PointKernel& kernel, double cutoff, double shape) {
  std::vector<WaveNode> nodes;
  if (shape > 0) {
    nodes = wave_nodes(kernel.green(cutoff, shape), shape / cutoff, cutoff, kernel.screening());
  }
  const auto near = [&](double r) { return kernel.in_open_space(r) - kernel.in_space(nodes, r); };
  return {Real(cutoff * cutoff), Real(2 / cutoff), Real(near(0).isotropic),
          decltype(scaled)::fit([&](double t) {
            const double r = cutoff * (t + 1) / 2;
            return PairTensor<double>{r * near(r).isotropic, r * r * r * near(r).axial};
          })};
}

template struct FittedPair<float>;
template struct FittedPair<double>;

}  // namespace perrin
