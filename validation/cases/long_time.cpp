#include <fmt/core.h>

#include <array>

#include "validation/soft_spheres.hpp"

namespace perrin::validation {
namespace long_time {

constexpr std::array<Slope, 5> kSlopes{{{0, 0.1}, {0, 1}, {0, 5}, {0, 10}, {5, 10}}};
constexpr std::size_t kLongTimeSlope = 4;
/// The other two are drawn, but say nothing that these do not.
constexpr std::array<std::size_t, 3> kCheckedSlopes{0, 1, kLongTimeSlope};

struct Quoted {
  double value, error;

  /// Each error came from 13 blocks or more.
  [[nodiscard]] Measurement measurement() const { return {value, error, 12}; }
};

/// From UAMMD (commit 3249ddec) in double precision, for SoftSpheres of 2000 with the same Euler
/// step and a fresh mobility at each. Nothing is subtracted or corrected for the box.
struct Reference {
  double volume_fraction;
  bool hydrodynamics;
  std::array<Quoted, kSlopes.size()> slopes;
  Quoted energy;

  [[nodiscard]] std::string name() const {
    return fmt::format("phi = {}, {}", volume_fraction, hydrodynamics ? "RPY" : "no hydrodynamics");
  }
};

constexpr double kReferenceTolerance = 1e-3;
// clang-format off
constexpr std::array<Reference, 4> kReferences{{
  {0.1, true,  {{{0.9172, 4e-4}, {0.8937, 10e-4}, {0.8844, 21e-4}, {0.8821, 28e-4}, {0.8798, 40e-4}}}, {0.04198, 9e-5}},
  {0.3, true,  {{{0.7781, 5e-4}, {0.6716, 8e-4},  {0.6481, 17e-4}, {0.6455, 18e-4}, {0.6426, 24e-4}}}, {0.21378, 17e-5}},
  {0.1, false, {{{0.9442, 1e-4}, {0.8817, 3e-4},  {0.8536, 7e-4},  {0.8478, 9e-4},  {0.8421, 12e-4}}}, {0.04528, 5e-5}},
  {0.3, false, {{{0.7698, 1e-4}, {0.6145, 2e-4},  {0.5807, 4e-4},  {0.5759, 5e-4},  {0.5711, 7e-4}}},  {0.23284, 9e-5}}}};
// clang-format on

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const Reference& reference : kReferences) {
    const bool coupled = reference.hydrodynamics;
    const SoftSpheres spheres{reference.volume_fraction,
                              2000,
                              coupled ? "model: rpy" : "model: none",
                              effort.count(coupled ? 13000 : 16000, 45000),
                              effort.pick(1, coupled ? 4 : 2),
                              {kSlopes.begin(), kSlopes.end()}};
    experiments.push_back(spheres.experiment(reference.name()));
  }
  return experiments;
}

Figure against_time(const Results& results) {
  Figure figure{"msd", "From short to long times (open symbols: UAMMD)", "t D₀ / a²",
                "MSD / (6 D₀ t)"};
  figure.log_x = true;
  int colour = 0;
  for (const Reference& reference : kReferences) {
    Series ours{reference.name(), Series::Style::kPoints, colour};
    Series theirs{"", Series::Style::kReference, colour++};
    for (std::size_t i = 0; i < kLongTimeSlope; ++i) {
      ours.add(kSlopes.at(i).to, results.at(reference.name()).mean(kSlopes.at(i).name()));
      theirs.add(kSlopes.at(i).to, reference.slopes.at(i).measurement());
    }
    figure.series.insert(figure.series.end(), {theirs, ours});
  }
  return figure;
}

Figure against_volume_fraction(const Results& results) {
  Figure figure{"long_time", "Long-time diffusion of 2000 soft spheres", "volume fraction",
                "D / D₀"};
  for (const bool coupled : {true, false}) {
    const std::string model = coupled ? "RPY" : "no hydrodynamics";
    Series ours{"Perrin, " + model, Series::Style::kPoints, coupled ? 0 : 1};
    Series theirs{"UAMMD, " + model, Series::Style::kReference, ours.colour};
    for (const Reference& reference : kReferences) {
      if (reference.hydrodynamics != coupled) continue;
      ours.add(reference.volume_fraction,
               results.at(reference.name()).mean(kSlopes[kLongTimeSlope].name()));
      theirs.add(reference.volume_fraction, reference.slopes[kLongTimeSlope].measurement());
    }
    figure.series.insert(figure.series.end(), {theirs, ours});
  }
  return figure;
}

// Both codes take the same steps, so the step's bias cancels, and only their tolerances remain.
Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  for (const Reference& reference : kReferences) {
    const Readings& readings = results.at(reference.name());
    const double tolerance = reference.hydrodynamics ? readings.tolerance + kReferenceTolerance : 0;
    const auto check = [&](const std::string& quantity, Quoted quoted, double allowance) {
      findings.check(fmt::format("{}, {}", quantity, reference.name()), readings.mean(quantity),
                     quoted.measurement(), allowance, "UAMMD");
    };
    for (const std::size_t i : kCheckedSlopes) {
      check(kSlopes.at(i).name(), reference.slopes.at(i), tolerance);
    }
    check(kEnergy, reference.energy, tolerance * reference.energy.value);
  }
  findings.figures = {against_volume_fraction(results), against_time(results)};
  return findings;
}

}  // namespace long_time

const Case kLongTime{
    "long_time", "Long-time diffusion against volume fraction",
    "2000 soft spheres, with and without hydrodynamics, against an independent code that ran the "
    "same model with the same step. Times are in a^2/D0, and D is a sixth of the MSD's slope.",
    long_time::design, long_time::judge};

}  // namespace perrin::validation
