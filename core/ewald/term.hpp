#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/device/block.hpp"
#include "core/device/pair_list.hpp"
#include "core/device/stage_clock.hpp"
#include "core/ewald/plan.hpp"
#include "core/kernels/interaction.hpp"
#include "core/math/box.hpp"
#include "core/math/random.hpp"
#include "core/math/symmetric.hpp"

namespace perrin {

/// A plan applied to a system, with lengths in the engine's unit: for equal spheres, their radius.
struct TermSpec {
  Box box;
  Basis<double> to_fraction;  ///< projects a position, in the user's unit, onto the box
  int particles;
  double cutoff;
  double shape;
  Vec3i mesh;
  int order;
  Interpolation interpolation;
  Precision precision;
  int columns_at_once;
  double noise_tolerance;  ///< on the covariance that Lanczos gives
  double skin;
  double unit;  ///< in the user's
  Interaction interaction;
  /// A mixture's, by particle. In a wave term those are points, of which a large sphere has many.
  std::shared_ptr<const std::vector<double>> radii;

  static TermSpec of(const Box& box, double radius, int particles, const EwaldPlan& plan,
                     double noise_tolerance, const Interaction& interaction = {}) {
    return {box.scaled(1 / radius),
            box.reciprocal(),
            particles,
            plan.cutoff / radius,
            plan.shape,
            plan.mesh,
            plan.order,
            plan.interpolation,
            plan.precision,
            plan.columns_at_once,
            noise_tolerance,
            plan.skin / radius,
            radius,
            interaction,
            interaction.sizes ? interaction.sizes->radii() : nullptr};
  }

  /// `tilted` is in the user's unit.
  void reshape(const Box& tilted) {
    box = tilted.scaled(1 / unit);
    to_fraction = tilted.reciprocal();
  }

  [[nodiscard]] bool has_mesh() const { return order > 0; }
  [[nodiscard]] bool has_large_spheres() const {
    return has_mesh() && interaction.sizes && interaction.sizes->census(cutoff, shape).large > 0;
  }
};

/// result = force_scale M forces + noise_scale sqrt(M) z, column by column. M is in units of the
/// single-sphere mobility. One of the two parts may be absent. A scalar kernel has no noise, and
/// its blocks are laid out by ScalarColumns.
struct Request {
  ConstBlock forces;
  double force_scale = 1;
  std::optional<NormalSource> noise;
  double noise_scale = 1;
  Block result;
  /// For one column of a scalar kernel in a periodic box, its virial may be wanted too. An operator
  /// fills two tensors here, one for each half. They lie with the blocks, and must be zero before.
  Symmetric* virial = nullptr;

  [[nodiscard]] Request slice(int first, int count = 1) const {
    return {forces.slice(first, count),
            force_scale,
            noise ? std::optional(noise->skipping(first)) : std::nullopt,
            noise_scale,
            result.slice(first, count),
            virial};
  }
};

/// The near or the wave half of the mobility, on one device. A GPU's term queues its work and
/// returns, so starting it first lets the two halves run at the same time.
class EwaldTerm {
 public:
  EwaldTerm() = default;
  EwaldTerm(const EwaldTerm&) = delete;
  EwaldTerm& operator=(const EwaldTerm&) = delete;
  virtual ~EwaldTerm() = default;

  /// Before `set_positions`: the box has been sheared. It has the volume of the one that the term
  /// was made for, and no longer edge or lesser width.
  virtual void reshape(const Box& box) = 0;
  /// The positions must stay as they are until the next `wait`.
  virtual void set_positions(ConstBlock positions) = 0;
  virtual void start(const Request& request) = 0;
  /// Whatever the device is given after this sees the result.
  virtual void wait() = 0;

  virtual StageClock& clock() = 0;
  /// The products that the last noise took.
  [[nodiscard]] virtual int lanczos_steps() const { return 0; }
  /// The pairs that `set_positions` finds, if forces can use them.
  [[nodiscard]] virtual const PairList* pair_list() const { return nullptr; }
  /// Whether the last request could be repeated with nothing but work queued on this device.
  [[nodiscard]] virtual bool can_be_recorded() const { return true; }
};

template <template <class Real> class Term, class... Arguments>
std::unique_ptr<EwaldTerm> make_in_precision(const TermSpec& spec, Arguments&... arguments) {
  if (spec.precision == Precision::kSingle)
    return std::make_unique<Term<float>>(spec, arguments...);
  return std::make_unique<Term<double>>(spec, arguments...);
}

}  // namespace perrin
