#include <fmt/core.h>

#include <array>
#include <numbers>

#include "validation/case.hpp"

// The mobility sets how fast a trapped sphere moves, but not where it is found. That holds only if
// the drift and the noise come from one and the same matrix.
namespace perrin::validation {
namespace trap {

constexpr double kKT = 0.7;
constexpr double kStiffness = 4;
/// In relaxation times of a lone sphere. Euler steps widen the variance by D/D0 times half of this.
constexpr double kStep = 0.01;
constexpr double kBinWidth = 0.5;  // in standard deviations
constexpr int kBins = 7;

struct Setting {
  int window;
  double step;

  [[nodiscard]] std::string name() const { return fmt::format("window {}, step {}", window, step); }
};

/// A window of 16 about doubles the bias of a step.
constexpr std::array<Setting, 2> kChecked{{{1, kStep}, {16, kStep / 2}}};
/// The full suite also shows the bias halving with the step.
constexpr std::array<Setting, 4> kCoarser{
    {{1, 2 * kStep}, {1, 4 * kStep}, {16, kStep}, {16, 2 * kStep}}};

std::string bin_name(int bin) { return fmt::format("bin {}", bin); }

Probe watch_offsets(const System& start) {
  return [centres = start.positions](const Frame& frame, Samples& samples) {
    const double share = 1 / (3 * static_cast<double>(centres.size()));
    double second = 0;
    double fourth = 0;
    std::array<double, kBins> bins{};
    for (std::size_t i = 0; i < centres.size(); ++i) {
      const Vec3d offset = std::sqrt(kStiffness / kKT) * (frame.positions[i] - centres[i]);
      for (const double x : {offset.x, offset.y, offset.z}) {
        second += share * x * x;
        fourth += share * x * x * x * x;
        const double bin = std::abs(x) / kBinWidth;
        if (bin < kBins) bins.at(static_cast<std::size_t>(bin)) += share;
      }
    }
    samples["second"].push_back(second);
    samples["fourth"].push_back(fourth);
    for (int bin = 0; bin < kBins; ++bin) samples[bin_name(bin)].push_back(bins.at(bin));
  };
}

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Setting> settings(kChecked.begin(), kChecked.end());
  if (effort.full) settings.insert(settings.end(), kCoarser.begin(), kCoarser.end());
  std::vector<Experiment> experiments;
  for (const Setting& setting : settings) {
    const std::string yaml =
        fmt::format(R"(
fluid: {{kT: {}}}
box: {{volume_fraction: 0.2}}
particles: {{lattice: fcc, types: {{sphere: {{radius: 1, count: {}}}}}}}
forces: {{tweezers: {{kind: trap, stiffness: {}}}}}
run: {{dt: {}}}
stages:
  - {{name: equilibrate, hydrodynamics: {{model: none}}, run: {{steps: 600}}}}
  - {{name: measure, hydrodynamics: {{model: rpy, window: {}}}, run: {{steps: {}}}}})",
                    kKT, effort.pick(108, 864), kStiffness, setting.step / kStiffness,
                    setting.window, effort.count(64000, 32000 * kStep / setting.step));
    experiments.push_back(
        {.name = setting.name(), .yaml = yaml, .observe_every = 20, .make_probe = watch_offsets});
  }
  return experiments;
}

Figure distribution(const Results& results) {
  const auto gaussian = [](double x) {
    return std::exp(-x * x / 2) * std::sqrt(2 / std::numbers::pi);
  };
  // As the bins see it.
  const auto boltzmann = [&](double x) {
    return (gaussian(x - kBinWidth / 2) + 4 * gaussian(x) + gaussian(x + kBinWidth / 2)) / 6;
  };
  Figure figure{"trap",
                "Offsets from the centre of a trap",
                "|x| / √(kT / k)",
                "probability density",
                {Series::curve("Boltzmann", 0, 0, kBins * kBinWidth, boltzmann)}};
  for (const Setting& setting : kChecked) {
    Series series{fmt::format("window {}", setting.window),
                  setting.window == 1 ? Series::Style::kPoints : Series::Style::kReference,
                  static_cast<int>(figure.series.size())};
    for (int bin = 0; bin < kBins; ++bin) {
      series.add((bin + 0.5) * kBinWidth,
                 1 / kBinWidth * results.at(setting.name()).mean(bin_name(bin)));
    }
    figure.series.push_back(series);
  }
  return figure;
}

Figure convergence(const Results& results) {
  const auto bound = [](double step) { return 1 + step / 2; };
  Figure figure{"trap_step",
                "The variance in a trap, as the step is halved",
                "k dt / (6 π η a)",
                "k ⟨x²⟩ / kT",
                {Series::curve("Euler's step, for a lone sphere", 0, 0, 4 * kStep, bound)}};
  for (const Setting& checked : kChecked) {
    Series series{fmt::format("window {}", checked.window), Series::Style::kPoints,
                  static_cast<int>(figure.series.size())};
    for (const double step : {checked.step, 2 * checked.step, 4 * checked.step}) {
      series.add(step, results.at(Setting{checked.window, step}.name()).mean("second"));
    }
    figure.series.push_back(series);
  }
  return figure;
}

Findings judge(const Effort& effort, const Results& results) {
  Findings findings;
  for (const Setting& setting : kChecked) {
    const Readings& readings = results.at(setting.name());
    const double allowance = kStep / 2 + readings.tolerance;
    findings.check(fmt::format("k <x^2> / kT, window {}", setting.window), readings.mean("second"),
                   1, allowance, "Boltzmann");
    findings.check(fmt::format("k^2 <x^4> / 3 (kT)^2, window {}", setting.window),
                   1 / 3.0 * readings.mean("fourth"), 1, 2 * allowance, "Boltzmann");
  }
  findings.figures.push_back(distribution(results));
  if (effort.full) findings.figures.push_back(convergence(results));
  return findings;
}

}  // namespace trap

const Case kTrap{
    "trap", "The Boltzmann distribution in harmonic traps",
    "Each sphere of a lattice at volume fraction 0.2 sits in its own trap, coupled to the others "
    "by the fluid alone. Its offset must be Gaussian with variance kT/k, with or without a window.",
    trap::design, trap::judge};

}  // namespace perrin::validation
