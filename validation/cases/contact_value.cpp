#include <fmt/core.h>

#include <array>

#include "app/analysis/pair_distribution.hpp"
#include "validation/case.hpp"
#include "validation/known_answers.hpp"

// A step's noise lets hard spheres overlap by about sqrt(dt), so they act as if they were smaller
// by as much, and the contact value has a bias in proportion.
namespace perrin::validation {
namespace contact_value {

constexpr double kVolumeFraction = 0.3;
constexpr std::array kSteps{2e-3, 5e-4, 1.25e-4};
/// For the term in dt that the fit leaves out. The full suite repeats the fit with every step
/// halved.
constexpr double kAllowance = 0.01;

struct Ladder {
  bool hydrodynamics;
  double scale;  ///< of its steps

  [[nodiscard]] std::string name() const {
    return fmt::format("{}{}", hydrodynamics ? "RPY" : "no hydrodynamics",
                       scale == 1 ? "" : ", steps halved");
  }
  [[nodiscard]] std::string rung(double step) const { return fmt::format("{}, {}", name(), step); }
};

std::vector<Ladder> ladders(const Effort& effort) {
  if (!effort.full) return {{true, 1}, {false, 1}};
  return {{true, 1}, {true, 0.5}, {false, 1}, {false, 0.5}};
}

/// The contact value is the pressure of the collisions: Int r^3 F(r) g(r) dr / ((2a)^3 kT), where F
/// is the force that undoes an overlap within a step.
Probe watch_collisions(const System& start, bool hydrodynamics, double dt) {
  return [=](const Frame& frame, Samples& samples) {
    constexpr int kBins = 4000;  // some twenty across the shallowest overlaps
    PairDistribution pairs(2, kBins, start.type_of, 1);
    pairs.add(start.box, frame.positions);
    const Curves g = pairs.values();
    double virial = 0;
    for (std::size_t bin = 0; bin < g.x.size(); ++bin) {
      const double r = g.x[bin];
      const double relative_mobility = hydrodynamics ? 3 * r / 8 : 2;
      virial += r * r * r * (2 - r) / (relative_mobility * dt) * g.all[bin].value * 2 / kBins;
    }
    samples["contact"].push_back(virial / 8);
  };
}

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const Ladder& ladder : ladders(effort)) {
    for (const double step : kSteps) {
      const double dt = ladder.scale * step;
      // The shortest step weighs most in the fit, and covers the least time.
      const double weight = std::sqrt(kSteps[1] / step);
      const std::string yaml = fmt::format(
          R"(
box: {{volume_fraction: {}}}
particles: {{types: {{sphere: {{radius: 1, count: {}}}}}}}
forces: {{contact: {{kind: hard_spheres}}}}
stages:
  - {{name: equilibrate, hydrodynamics: {{model: none}}, run: {{dt: 1.0e-3, steps: {}}}}}
  - {{name: adjust, hydrodynamics: {{model: {}, window: 1}}, run: {{dt: {}, steps: {}}}}}
  - {{name: measure, run: {{steps: {}}}}})",
          kVolumeFraction, effort.pick(500, 4000), effort.count(2000, 2000),
          ladder.hydrodynamics ? "rpy" : "none", dt, effort.count(0.2 / dt, 0.2 / dt),
          effort.count(14000 * weight, 10000 * weight));
      experiments.push_back({.name = ladder.rung(step),
                             .yaml = yaml,
                             .observe_every = 12,
                             .make_probe = [=](const System& start) {
                               return watch_collisions(start, ladder.hydrodynamics, dt);
                             }});
    }
  }
  return experiments;
}

Findings judge(const Effort& effort, const Results& results) {
  const double expected = carnahan_starling_contact(kVolumeFraction);
  Findings findings;
  Figure figure{"contact_value", "The contact value of hard spheres at volume fraction 0.3",
                "√(D₀ dt) / a", "g(2a)"};
  const double longest = std::sqrt(kSteps[0]);
  figure.series.push_back(
      Series::curve("Carnahan-Starling", 2, 0, longest, [&](double) { return expected; }));
  for (const Ladder& ladder : ladders(effort)) {
    Series series{ladder.name(),
                  ladder.scale == 1 ? Series::Style::kPoints : Series::Style::kReference,
                  ladder.hydrodynamics ? 0 : 1};
    for (const double step : kSteps) {
      series.add(std::sqrt(ladder.scale * step), results.at(ladder.rung(step)).mean("contact"));
    }
    const Line line = fit_line(series.x, series.y);
    findings.check("g(2a) at dt = 0, " + ladder.name(), line.intercept, expected,
                   kAllowance * expected, "Carnahan-Starling");
    figure.series.push_back(series);
    if (ladder.scale != 1) continue;
    figure.series.push_back(Series::curve("", series.colour, 0, longest, [&](double x) {
      return line.intercept.value + line.slope.value * x;
    }));
  }
  findings.figures.push_back(figure);
  return findings;
}

}  // namespace contact_value

const Case kContactValue{
    "contact_value", "The contact value of hard spheres",
    "g(r) at contact, from the pressure of the collisions at volume fraction 0.3, extrapolated in "
    "the square root of dt from three steps. Hydrodynamics must not change it.",
    contact_value::design, contact_value::judge};

}  // namespace perrin::validation
