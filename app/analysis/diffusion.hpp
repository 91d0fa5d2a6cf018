#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/analysis/step_variance.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

struct DiffusionCoefficient {
  double value = 0;
  std::optional<double> error;  ///< the standard error; absent for fewer than three steps
  double corrected = 0;         ///< for an infinite box
  double single_sphere = 0;     ///< what theory gives for one sphere in the run's box
};

struct TypeDiffusion {
  std::string name;
  DiffusionCoefficient short_time;
};

struct Diffusion {
  DiffusionCoefficient short_time;
  std::vector<TypeDiffusion> by_type;  ///< the types that have particles
};

/// Measures short-time diffusion during a run, from its single steps. It needs no trajectory.
class DiffusionMeter {
 public:
  DiffusionMeter(const System& system, const SimulationSettings& settings, std::uint64_t steps);

  /// The first step after `step` at which `observe` must be called.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const;

  /// Call at most once for a step, and not for step 0.
  void observe(const Simulation& simulation);

  /// Call after the last step.
  [[nodiscard]] Diffusion result() const;

 private:
  struct Type {
    std::string name;
    std::size_t count = 0;
    double unbounded = 0;  ///< one sphere's diffusion coefficient in an infinite fluid
    double in_box = 0;     ///< and in the run's box
  };

  [[nodiscard]] DiffusionCoefficient coefficient(std::span<const int> types) const;

  double dt_;
  std::uint64_t steps_;
  std::uint64_t steps_in_block_;
  StepVariance variance_;
  std::vector<Type> types_;
};

}  // namespace perrin
