#pragma once

namespace perrin {

/// An isotropic interaction between points, which the engine sums over a periodic box. It is asked
/// for a few values on the host when a plan is made, so it needs no GPU code.
///
/// Its two descriptions must be each other's Fourier transforms. In space it may be as singular as
/// 1 / r, and r times it must be smooth. It may differ from its far form only within a few spacings
/// of the points.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  virtual ~Kernel() = default;

  /// The transform at a squared wave number above 0. It must be a smooth function over
  /// k^2 + screening()^2.
  [[nodiscard]] virtual double fourier(double k_squared) const = 0;
  /// The inverse length over which the interaction dies away; 0 if it falls as 1 / r.
  [[nodiscard]] virtual double screening() const { return 0; }
  /// What a unit source does to itself in open space.
  [[nodiscard]] virtual double self() const { return 0; }
};

/// Scalar sources make a potential, and a field that is minus its gradient.
class ScalarKernel : public Kernel {
 public:
  struct Potential {
    double value;
    double slope;  ///< d value / dr
  };

  /// Of a unit source in open space, at a distance above 0.
  [[nodiscard]] virtual Potential at(double r) const = 0;
};

/// Forces make a flow without divergence: the transform is fourier(k^2) (I - kk / k^2).
class FlowKernel : public Kernel {
 public:
  /// The velocity for a unit force across, and along, the line between two points.
  struct Response {
    double across;
    double along;
  };

  /// In open space, at a distance above 0.
  [[nodiscard]] virtual Response at(double r) const = 0;
};

}  // namespace perrin
