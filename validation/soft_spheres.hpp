#pragma once

#include <string>
#include <vector>

#include "validation/case.hpp"
#include "validation/msd_probe.hpp"

namespace perrin::validation {

/// The interacting suspension that several cases share, with a = D0 = kT = 1. It is equilibrated
/// without hydrodynamics.
struct SoftSpheres {
  static constexpr double kUsualStep = 0.002;

  double volume_fraction;
  int count;
  std::string hydrodynamics;  ///< of the stage that is measured, as YAML keys and values
  int steps;                  ///< of that stage, in each replica
  int replicas;
  std::vector<Slope> slopes;
  double dt = kUsualStep;  ///< the stiffness of the repulsion is 0.2 / dt

  [[nodiscard]] Experiment experiment(std::string name) const;
};

}  // namespace perrin::validation
