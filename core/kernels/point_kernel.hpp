#pragma once

#include <memory>
#include <vector>

#include "core/kernels/pair_tensor.hpp"
#include "core/kernels/transform.hpp"
#include "core/kernels/window.hpp"
#include "perrin/kernel.hpp"

namespace perrin {

/// The mean distance between points, in the engine's unit. They are then as dense as spheres at a
/// volume fraction of 0.2, and the planner's habits suit them.
inline constexpr double kSpacingOfPoints = 2.75;

/// A Kernel in the engine's units, in which it is like 1 / r or like the flow of a unit sphere.
class PointKernel {
 public:
  /// Throws InputError for a kernel that is not finite, or whose two forms disagree.
  PointKernel(std::shared_ptr<const Kernel> kernel, double unit);

  [[nodiscard]] bool is_scalar() const { return scalar_ != nullptr; }
  /// The user's value for the engine's 1.
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] double screening() const { return kernel_->screening() * unit_; }
  /// At r = 0 it is the self term.
  [[nodiscard]] PairTensor<double> in_open_space(double r) const;

  /// What a pair at distance r weighs in the measure of the tolerance.
  [[nodiscard]] double size_of(PairTensor<double> pair, double r) const;
  /// The wave half carries only the kernel's far form, which its pole gives. This is the shortest
  /// cutoff that leaves out no more than `error` of the rest.
  [[nodiscard]] double reach_of_core(double error, double density) const;

  /// N(k^2) = constant + slope k^2 of a wave half.
  struct Numerator {
    double constant, slope;
    /// For k = 0. Without screening it takes out the near half's mean, as a neutralising
    /// background does.
    double mean_mode;
  };
  /// For any window with this value at the pole and this second moment.
  [[nodiscard]] Numerator numerator(double window_at_pole, double moment) const;
  [[nodiscard]] Green<double> green(double cutoff, double shape) const;
  [[nodiscard]] PairTensor<double> in_space(const std::vector<WaveNode>& nodes, double r) const {
    return is_scalar() ? potential_in_space(nodes, r) : flow_in_space(nodes, r);
  }

 private:
  /// The transform without its pole.
  [[nodiscard]] double residue(double k_squared) const;
  void find_pole();
  void measure_core();

  std::shared_ptr<const Kernel> kernel_;
  const ScalarKernel* scalar_;
  const FlowKernel* flow_;
  double unit_;
  double scale_ = 1;
  double at_pole_ = 0;               ///< of the residue
  double slope_ = 0;                 ///< of the residue, from the pole to k = 0
  std::vector<double> core_beyond_;  ///< the rms of what lies beyond each distance, at unit density
};

/// A PointKernel's near half, as polynomials in the distance.
template <class Real>
struct FittedPair {
  static constexpr bool kUsesRadii = false;

  Real cutoff_squared;
  Real to_unit_interval;  ///< 2 / r_c
  Real self;
  /// r and r^3 times the two parts, in 2 r / r_c - 1.
  TensorPolynomial<Real, sizeof(Real) == 4 ? 16 : 28> scaled;

  /// A shape of 0 means that there is no wave half.
  static FittedPair fit(const PointKernel& kernel, double cutoff, double shape);

  PERRIN_PORTABLE PairTensor<Real> operator()(Real r_squared, Real = 1, Real = 1) const {
    const Real inverse = r_squared > 0 ? inverse_sqrt(r_squared) : 0;
    const PairTensor<Real> fitted = scaled(r_squared * inverse * to_unit_interval - 1);
    return {r_squared > 0 ? inverse * fitted.isotropic : self,
            inverse * inverse * inverse * fitted.axial};
  }
};

}  // namespace perrin
