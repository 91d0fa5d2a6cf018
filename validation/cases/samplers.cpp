#include <fmt/core.h>

#include <array>

#include "core/dynamics/advice.hpp"
#include "validation/soft_spheres.hpp"

// The same suspension with its noise drawn in two ways.
namespace perrin::validation {
namespace {

/// Here the slope of the MSD is within 2% of its limit, with a fifth of the variance of that from 5
/// to 10.
constexpr Slope kLate{1, 2};
constexpr Slope kEarly{0, 0.1};

Measurement ratio(const Readings& tested, const Readings& standard, const std::string& quantity) {
  return tested.mean(quantity) / standard.mean(quantity);
}

namespace cholesky {

// So few spheres must run for long. Softer ones allow a longer step, and more of them in a volume
// hinder each other as much.
constexpr double kStep = 0.01;
constexpr double kVolumeFraction = 0.45;

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const std::string sampler : {"cholesky", "split"}) {
    const SoftSpheres spheres{kVolumeFraction,
                              effort.pick(32, 64),
                              "model: rpy, sampler: " + sampler,
                              effort.count(24000, 24000),
                              effort.pick(2, 8),
                              {kEarly, kLate},
                              kStep};
    experiments.push_back(spheres.experiment(sampler));
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  const Readings& split = results.at("split");
  for (const std::string& quantity : {kEarly.name(), kLate.name(), kEnergy}) {
    // Each has its tolerance, on a mobility that this small box halves.
    findings.check(quantity + ", split over Cholesky",
                   ratio(split, results.at("cholesky"), quantity), 1, 4 * split.tolerance,
                   "dense matrix");
  }
  return findings;
}

}  // namespace cholesky

namespace window {

constexpr std::array kWindows{1, 4, 16, 64};
/// Of diffusion, in any window that --dry-run calls sound.
constexpr double kPromisedBias = 0.01;
constexpr Measurement kOne{1, 0};

std::string name_of(int window) { return fmt::format("window {}", window); }

/// The rms distance, in radii, that a free sphere goes in one window.
double motion_in(int window) { return std::sqrt(6 * window * SoftSpheres::kUsualStep); }

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const int window : kWindows) {
    const SoftSpheres spheres{0.3,
                              effort.pick(400, 8000),
                              fmt::format("model: rpy, window: {}", window),
                              effort.count(24000, 18000),
                              effort.pick(1, 2),
                              {kEarly, kLate}};
    experiments.push_back(spheres.experiment(name_of(window)));
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  const auto over_fresh = [&](int window, const std::string& quantity) {
    return ratio(results.at(name_of(window)), results.at(name_of(1)), quantity);
  };
  Findings findings;
  Figure figure{"window", "Bias of a frozen mobility, at volume fraction 0.3",
                "rms free motion in one window / a", "change from window 1, %"};
  for (const std::string& quantity : {kLate.name(), kEarly.name(), kEnergy}) {
    Series bias{quantity, Series::Style::kPoints, static_cast<int>(figure.series.size())};
    for (const int window : std::span(kWindows).subspan(1)) {
      const Measurement measured = over_fresh(window, quantity);
      bias.add(motion_in(window), 100 * (measured - kOne));
      const std::string name = fmt::format("{}, {} over 1", quantity, name_of(window));
      if (quantity != kEnergy && motion_in(window) <= kLongestFrozenMotion) {
        findings.check(name, measured, 1, kPromisedBias, "fresh mobility");
      } else {
        findings.observations.push_back({name, measured});
      }
    }
    figure.series.push_back(bias);
  }
  // The bias is in proportion to the window, and the longest one measures it best.
  const double share = std::pow(kLongestFrozenMotion / motion_in(kWindows.back()), 2);
  findings.check(kLate.name() + ", longest advised window over 1",
                 kOne + share * (over_fresh(kWindows.back(), kLate.name()) - kOne), 1,
                 kPromisedBias, "fresh mobility");
  findings.figures.push_back(figure);
  return findings;
}

}  // namespace window
}  // namespace

const Case kCholesky{
    "cholesky", "The split sampler against dense Cholesky",
    "A few soft spheres at volume fraction 0.45, once with the Ewald split and once by the "
    "traditional method, which builds the whole matrix and factors it at each step.",
    cholesky::design, cholesky::judge};

const Case kWindow{"window", "The bias of a window",
                   "Soft spheres at volume fraction 0.3, with the mobility frozen for 4, 16 and 64 "
                   "steps of 0.002 a^2/D0, against a fresh one at each step. Only diffusion "
                   "within the advice of --dry-run gets a verdict.",
                   window::design, window::judge};

}  // namespace perrin::validation
