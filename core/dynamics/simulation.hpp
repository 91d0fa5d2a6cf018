#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/device/machine.hpp"
#include "core/dynamics/force_sums.hpp"
#include "core/dynamics/motion.hpp"
#include "core/dynamics/system.hpp"
#include "core/errors.hpp"
#include "core/mobility/report.hpp"
#include "core/settings.hpp"

namespace perrin {

struct HeldArray;

struct SimulationSettings {
  Fluid fluid;
  Flow flow;
  std::vector<Force> forces;
  std::vector<Vec3d> given_forces;   ///< none, or one for each particle
  bool given_forces_change = false;  ///< by replace_given_forces, so that they may blow a run up
  HydrodynamicSettings hydrodynamics;
  ElectrostaticSettings electrostatics;
  ComputeSettings compute;
  double dt = 0;
  std::optional<double> max_move;  ///< by a force in one step; empty for a radius
  std::uint64_t seed = 0;
  /// The steps of earlier stages, whose random numbers are used up. `Simulation::step` omits them.
  std::uint64_t first_step = 0;
  std::optional<std::uint64_t> expected_steps;  ///< a short run tunes less
  double ms_between_attended_windows = 100;     ///< see Replayer
};

/// What is assumed without `expected_steps`.
inline constexpr std::uint64_t kUsualSteps = 10000;

/// What a simulation has gained since its step 0.
struct SimulationState {
  std::uint64_t step = 0;
  std::vector<Vec3d> positions;
  std::vector<Vec3d> frozen;  ///< where the mobility is, in the middle of a window; else empty
  std::vector<DisplacementSums> sums;
  std::optional<EnginePlans> mobility;
  std::optional<EnginePlans> electrostatics;
};

/// Euler-Maruyama Brownian dynamics: x += (u + M F) dt + sqrt(2 kT dt) w, with u the flow and w of
/// covariance M.
class Simulation {
 public:
  /// Plans the mobility and measures its error. Throws SettingError if the settings cannot be met.
  Simulation(const Machine& machine, const System& system, const SimulationSettings& settings,
             const Notify& notify);
  /// Goes on from the state of one with the same physics, which began with `system`. If that was
  /// reproducible, and this is too and has the same placement, its plans give the same bits.
  /// Without plans it makes its own.
  Simulation(const Machine& machine, const System& system, const SimulationSettings& settings,
             const Notify& notify, const SimulationState& state);
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// Returns when the steps are done. Throws std::runtime_error if the run has blown up.
  void advance(std::uint64_t steps);
  /// Call between windows.
  void set_positions(std::span<const Vec3d> positions);
  /// Only if the settings had some. After an InputError, call it again before the next step.
  void replace_given_forces(const HeldArray& forces);

  /// Whether the balancer is still trying plans.
  [[nodiscard]] bool tuning() const;
  /// Keeps the present plans and stops measuring their error, as a benchmark needs.
  void freeze_plans();

  [[nodiscard]] SimulationState state() const;
  [[nodiscard]] std::uint64_t step() const;
  [[nodiscard]] std::vector<Vec3d> positions() const;
  void copy_positions(const HeldArray& to) const;
  /// The system's own, as far as the flow has tilted it.
  [[nodiscard]] Box box() const;
  /// Of all but the constant forces, at the current positions.
  [[nodiscard]] Tally tally();
  /// For each type, the sums over all steps so far.
  [[nodiscard]] std::vector<DisplacementSums> displacement_sums() const;
  [[nodiscard]] EngineReport report() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace perrin
