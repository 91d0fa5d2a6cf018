#include "validation/case.hpp"

// Two spheres of unit radius, a radius apart in a fluid of unit viscosity. One is pulled.
namespace perrin::validation {
namespace {
namespace open_pair {

std::vector<Experiment> design(const Effort& /*effort*/) {
  return {
      {.name = "pair",
       .yaml = R"(
fluid: {viscosity: 1, kT: 0}
box: open
particles: {types: {pulled: {radius: 1, count: 1}, carried: {radius: 1, count: 1}}}
forces: {pull: {kind: constant, force: [1, 1, 0], types: [pulled]}}
stages: [{name: measure, hydrodynamics: {sampler: split}, compute: {ewald: null}}]
run: {dt: 0.1, steps: 1})",
       .prepare = [](System& start, std::uint64_t) { start.positions = {{0, 0, 0}, {1, 0, 0}}; }}};
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  // A direct sum's only error is rounding, whatever the tolerance.
  constexpr double kSinglePrecision = 3e-8;
  const auto& velocity = results.at("pair").summaries.front().by_type.at(1).velocity;
  Findings findings;
  findings.check("mobility along the line of centres", Measurement::exact(velocity[0].value),
                 0.04310446375405499, kSinglePrecision, "Rotne-Prager");
  findings.check("mobility across it", Measurement::exact(velocity[1].value), 0.03813087178243326,
                 kSinglePrecision, "Rotne-Prager");
  return findings;
}

}  // namespace open_pair
}  // namespace

const Case kOpenPair{"open_pair", "An overlapping pair in open space",
                     "A force on one sphere carries along another that overlaps it by a radius, "
                     "with a = r = eta = 1.",
                     open_pair::design, open_pair::judge};

}  // namespace perrin::validation
