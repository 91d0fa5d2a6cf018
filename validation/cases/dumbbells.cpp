#include <fmt/core.h>

#include "validation/case.hpp"

namespace perrin::validation {
namespace {

constexpr int kDumbbells = 500;
constexpr double kEdge = 60;
constexpr double kStiffness = 1;
/// Of a dumbbell's stress: 1 / (4 mobility stiffness).
constexpr double kRelaxation = 1 / (4 * kStiffness);
constexpr double kWeissenberg = 1.5;
constexpr double kStep = 0.0025;
/// Euler's steps relax a bond by this share, and add about as much to the stress.
constexpr double kStepBias = kStep / (2 * kRelaxation);
constexpr int kStepsInSample = 50;

std::vector<Experiment> design(const Effort& effort) {
  const auto watch_stress = [](const System& /*start*/) {
    return [](const Frame& frame, Samples& samples) {
      const auto [xx, yy, zz, xy, xz, yz] = (-1.0 / kDumbbells * frame.virial).component;
      samples["shear"].push_back(xy);
      samples["normal"].push_back(xx - yy);
    };
  };
  return {{.name = "dumbbells",
           .yaml = fmt::format(R"(
box: {{size: {}}}
particles:
  types: {{bead: {{radius: 1}}}}
  chains: {{dumbbell: {{beads: bead, repeat: 2, count: {}}}}}
forces: {{springs: {{kind: harmonic_bond, stiffness: {}, length: 0}}}}
flow: {{shear_rate: {}}}
run: {{dt: {}}}
stages:
  - {{name: start, hydrodynamics: {{model: none}}, run: {{steps: 1500}}}}
  - {{name: measure, run: {{steps: {}}}}})",
                               kEdge, kDumbbells, kStiffness, kWeissenberg / kRelaxation, kStep,
                               kStepsInSample * effort.count(1024, 4096)),
           .observe_every = kStepsInSample,
           .make_probe = watch_stress}};
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  const Readings& readings = results.at("dumbbells");
  Findings findings;
  const auto check = [&](std::string name, const std::string& series, double expected) {
    findings.check(std::move(name), readings.mean(series), expected, kStepBias * expected,
                   "Oldroyd-B");
  };
  check("shear stress over n kT", "shear", kWeissenberg);
  check("first normal stress difference over n kT", "normal", 2 * kWeissenberg * kWeissenberg);
  return findings;
}

}  // namespace

const Case kDumbbellStress{
    "dumbbells", "Stress of Hookean dumbbells in shear",
    "Without hydrodynamics, n dumbbells in a unit of volume give a shear stress of n kT Wi and a "
    "first normal stress difference of 2 n kT Wi^2. The box slides through hundreds of strains.",
    design, judge};

}  // namespace perrin::validation
