#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/dynamics/stepper.hpp"

namespace perrin {

/// The energy of two unit charges a unit of length apart.
double coupling_of(const CoulombForce& law, const Fluid& fluid);

/// What to tell of a net charge that gets a neutralising background, if there is one.
std::optional<std::string> background_note(const Box& box, const ElectrostaticSettings& settings,
                                           std::span<const double> charges);

/// The sum of potentials and fields that a run's Coulomb force needs.
Job electrostatic_job(const System& system, const SimulationSettings& settings);

/// A run's Coulomb force, by an engine of its own.
class Electrostatics {
 public:
  /// Null if there is no such force, or no charge for it to act on. Throws SettingError if the
  /// settings cannot be met.
  static std::unique_ptr<Electrostatics> make(const Machine& machine, Placement placement,
                                              const System& system,
                                              const SimulationSettings& settings,
                                              const Notify& notify);

  Electrostatics(std::unique_ptr<Engine> engine, const Job& job, std::span<const Vec3d> charges,
                 double energy_unit);

  void plan_afresh(ConstBlock positions) { engine_->plan_afresh(positions, charges()); }
  /// Brings the arrays of `law` up to date.
  void update(ConstBlock positions, bool routine) { update(positions, routine, nullptr); }
  /// Also returns the virial. In open space it is left to the ForceLaw, and zero here.
  Symmetric update_with_virial(ConstBlock positions);
  [[nodiscard]] ChargeLaw law() const { return law_; }
  [[nodiscard]] Engine& engine() const { return *engine_; }

 private:
  [[nodiscard]] ConstBlock charges() const { return {charges_.data(), layout_.source_length(), 1}; }
  void update(ConstBlock positions, bool routine, Symmetric* virial);

  std::unique_ptr<Engine> engine_;
  bool periodic_;
  ScalarColumns layout_;
  Buffer<Vec3d> charges_;
  Buffer<Vec3d> storage_;
  Block result_;
  ChargeLaw law_;
};

}  // namespace perrin
