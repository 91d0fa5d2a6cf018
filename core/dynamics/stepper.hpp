#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/dynamics/simulation.hpp"
#include "core/mobility/engine.hpp"

namespace perrin {

struct Moment {
  std::uint64_t step;
  bool routine;               ///< work may only be queued, since it is being recorded
  bool plans_afresh = false;  ///< at the start of a window
};

/// Turns forces into one step's displacements, under one model of the fluid.
class Stepper {
 public:
  /// The step is unit (first + second). Either part may be empty.
  struct Displacements {
    ConstBlock first, second;
    double unit = 1;
  };

  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  /// The one that holds the particles.
  [[nodiscard]] virtual Device& device() const = 0;
  /// Under shear: the box of the next positions.
  virtual void reshape(const Box& /*box*/) {}
  /// The particles have been put elsewhere.
  virtual void ignore_jump() {}
  /// The pairs that a routine `displace` is about to need, if the forces can use them too.
  virtual const PairList* lend_pairs(ConstBlock /*positions*/) { return nullptr; }
  virtual Displacements displace(Moment now, ConstBlock positions, ConstBlock forces,
                                 const int* type_of) = 0;
  /// How many windows from `step` on may be routine, after one that was not.
  [[nodiscard]] virtual std::uint64_t routine_windows(std::uint64_t step) const = 0;

  /// Null unless the mobility is summed on a mesh.
  [[nodiscard]] virtual Engine* engine() const { return nullptr; }
  /// As measured, for a mobility that has no engine to report it.
  [[nodiscard]] virtual std::optional<double> mobility_error() const { return std::nullopt; }
};

/// The stepper for the settings' model. Throws SettingError if the settings cannot be met.
std::unique_ptr<Stepper> make_stepper(const Machine& machine, const System& system,
                                      const SimulationSettings& settings, const Notify& notify);

/// The job as the settings' shear, if there is any, changes it.
Job under_flow(Job job, const SimulationSettings& settings);

/// What a simulation with hydrodynamics asks of the mobility.
Job job_of(const System& system, const SimulationSettings& settings);

/// The forces at the system's own positions; empty if there are none.
std::vector<Vec3d> initial_forces(const Machine& machine, const System& system,
                                  const SimulationSettings& settings);

}  // namespace perrin
