#include "validation/soft_spheres.hpp"

#include <fmt/core.h>

#include <utility>

namespace perrin::validation {

Experiment SoftSpheres::experiment(std::string name) const {
  constexpr double kTimeBetweenFrames = 0.1;
  constexpr int kStepsToEquilibrate = 2000;
  const std::string yaml = fmt::format(
      R"(
box: {{volume_fraction: {}}}
particles: {{types: {{sphere: {{radius: 1, count: {}}}}}}}
forces: {{contact: {{kind: repulsion, stiffness: {}}}}}
run: {{dt: {}}}
stages:
  - {{name: equilibrate, hydrodynamics: {{model: none}}, run: {{steps: {}}}}}
  - {{name: measure, hydrodynamics: {{{}}}, run: {{steps: {}}}}})",
      volume_fraction, count, 0.2 / dt, dt, std::min(kStepsToEquilibrate, steps), hydrodynamics,
      steps);
  return {std::move(name), yaml, replicas, static_cast<int>(std::lround(kTimeBetweenFrames / dt)),
          [wanted = slopes](const System&) { return MsdProbe(kTimeBetweenFrames, wanted); }};
}

}  // namespace perrin::validation
