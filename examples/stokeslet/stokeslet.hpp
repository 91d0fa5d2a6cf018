#pragma once

#include <numbers>
#include <perrin/kernel.hpp>

/// The flow of a point force: (I + rr / r^2) / (8 pi eta r).
class Stokeslet final : public perrin::FlowKernel {
 public:
  explicit Stokeslet(double viscosity) : viscosity_(viscosity) {}

  [[nodiscard]] double fourier(double k_squared) const override {
    return 1 / (viscosity_ * k_squared);
  }

  [[nodiscard]] Response at(double r) const override {
    const double across = 1 / (8 * std::numbers::pi * viscosity_ * r);
    return {.across = across, .along = 2 * across};
  }

 private:
  double viscosity_;
};
