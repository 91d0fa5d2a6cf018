#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "app/analysis/mean_velocity.hpp"
#include "app/analysis/msd.hpp"
#include "app/analysis/step_variance.hpp"
#include "app/analysis/transport.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// Whether a constant force acts, so that particles have a mean velocity.
bool is_driven(const SimulationSettings& settings);

/// What each axis of a displacement is scaled by in the MSD. Shear spreads particles along x faster
/// than any diffusion, so there the other two axes stand for all three.
Vec3d msd_scales(const SimulationSettings& settings);

/// Measures diffusion and the mean velocity during a run. It needs no trajectory.
class DiffusionMeter {
 public:
  /// `system` has the positions of step 0.
  DiffusionMeter(const System& system, const SimulationSettings& settings, std::uint64_t steps);

  /// The first step after `step` at which `observe` must be called.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const;

  /// Call at most once for a step, and not for step 0.
  void observe(const Simulation& simulation);

  /// For forces that come after the settings did, and may give a mean velocity.
  void expect_drift() { driven_ = true; }

  /// Call after the last step.
  [[nodiscard]] Diffusion result() const;

  [[nodiscard]] Saved save() const;
  void restore(const Saved& saved);

 private:
  struct Type {
    std::string name;
    double radius = 0;
    double unbounded = 0;  ///< one sphere's diffusion coefficient in an infinite fluid
    double in_box = 0;     ///< and in the run's box
    bool trapped = false;  ///< along all axes
  };

  static std::vector<Type> describe_types(const System& system, const SimulationSettings& settings);

  [[nodiscard]] std::uint64_t next_block_end(std::uint64_t step) const;
  [[nodiscard]] double steps_to_forget(int type) const;
  [[nodiscard]] std::uint64_t msd_spacing() const;
  [[nodiscard]] Transport transport(const Population& population,
                                    std::span<const Drift> drifts) const;
  void add_long_time(Transport& transport, const Population& population,
                     std::span<const Drift> drifts) const;

  double dt_;
  std::uint64_t steps_;
  bool driven_;
  Vec3d scales_;
  std::vector<Type> types_;
  std::vector<std::size_t> counts_;
  Population everyone_;
  StepVariance variance_;
  MeanVelocity velocity_;
  MeanSquareDisplacement msd_;
};

}  // namespace perrin
