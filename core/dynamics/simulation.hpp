#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/device/machine.hpp"
#include "core/dynamics/system.hpp"
#include "core/errors.hpp"
#include "core/mobility/report.hpp"
#include "core/settings.hpp"

namespace perrin {

struct SimulationSettings {
  Fluid fluid;
  std::vector<Force> forces;
  HydrodynamicSettings hydrodynamics;
  ComputeSettings compute;
  double dt = 0;
  std::uint64_t seed = 0;
};

/// Sums of single-step displacements over the particles of one type and over some steps.
struct DisplacementSums {
  Vec3d displacement{};
  double squared = 0;
};

/// Euler-Maruyama Brownian dynamics: x += M F dt + sqrt(2 kT dt) w, with w of covariance M.
class Simulation {
 public:
  /// Plans the mobility and measures its error. Throws SettingError if the settings cannot be met.
  Simulation(const Machine& machine, const System& system, const SimulationSettings& settings,
             const Notify& notify);
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// Returns when the steps are done. Throws std::runtime_error if the run has blown up.
  void advance(std::uint64_t steps);

  [[nodiscard]] std::uint64_t step() const;
  [[nodiscard]] std::vector<Vec3d> positions() const;
  /// Of the pair forces, at the current positions.
  [[nodiscard]] double potential_energy();
  /// For each type, the sums over all steps so far.
  [[nodiscard]] std::vector<DisplacementSums> displacement_sums() const;
  [[nodiscard]] EngineReport report() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace perrin
