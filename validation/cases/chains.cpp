#include <fmt/core.h>

#include <array>
#include <random>
#include <utility>

#include "validation/case.hpp"

// Chains in open space, too far apart to feel each other.
namespace perrin::validation {
namespace {

/// Lays out chains of `beads` as random walks, with steps from `draw_bond(engine)`.
template <class DrawBond>
void lay_out_chains(System& system, std::uint64_t seed, int beads, DrawBond draw_bond) {
  std::mt19937_64 engine(seed);
  std::vector<Vec3d>& x = system.positions;
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] =
        i % beads == 0 ? Vec3d{1e4 * static_cast<double>(i), 0, 0} : x[i - 1] + draw_bond(engine);
  }
}

Vec3d normal_vector(std::mt19937_64& engine) {
  std::normal_distribution<double> normal;
  return {normal(engine), normal(engine), normal(engine)};
}

/// Samples MSD / 6t, between one frame and the next, of a weighted centre of each chain.
std::function<Probe(const System&)> watch_centres(const std::vector<double>& weights, double lag) {
  return [=](const System& /*start*/) {
    return [=, before = std::vector<Vec3d>()](const Frame& frame, Samples& samples) mutable {
      std::vector<Vec3d> centres(frame.positions.size() / weights.size());
      for (std::size_t i = 0; i < frame.positions.size(); ++i) {
        centres[i / weights.size()] += weights[i % weights.size()] * frame.positions[i];
      }
      double sum = 0;
      for (std::size_t n = 0; n < before.size(); ++n)
        sum += std::pow(norm(centres[n] - before[n]), 2);
      if (!before.empty())
        samples["D"].push_back(sum / (6 * lag * static_cast<double>(before.size())));
      before = std::move(centres);
    };
  };
}

namespace four_beads {

constexpr double kStep = 0.025;
constexpr int kStepsInLag = 160;

std::vector<Experiment> design(const Effort& effort) {
  // Every centre has the same long-time slope. This one has the least short-time slope, 0.2919, and
  // so is never more than 0.7% above it.
  const std::vector<double> centre_of_diffusion{0.6974, 0.0652, 0.1051, 0.1323};
  const auto rest_length = [](std::mt19937_64& engine) {
    const Vec3d v = normal_vector(engine);
    return 4 / norm(v) * v;
  };
  return {{.name = "chain",
           .yaml = fmt::format(R"(
box: open
particles:
  types: {{large: {{radius: 3}}, small: {{radius: 1}}}}
  chains: {{chain: {{beads: [large, small, small, small], count: 8}}}}
forces: {{bonds: {{kind: harmonic_bond, stiffness: 5.5, length: 4}}}}
stages: [{{name: measure, hydrodynamics: {{sampler: split, window: 1}}, compute: {{ewald: null}}}}]
run: {{dt: {}, steps: {}}})",
                               kStep, kStepsInLag * effort.count(100, 200)),
           .replicas = effort.pick(8, 16),
           .observe_every = kStepsInLag,
           .make_probe = watch_centres(centre_of_diffusion, kStep * kStepsInLag),
           .prepare = [=](System& start, std::uint64_t seed) {
             lay_out_chains(start, seed, 4, rest_length);
           }}};
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  const Readings& readings = results.at("chain");
  Findings findings;
  findings.check("D over a unit sphere's", readings.mean("D"), 0.2898, 0.0021 + readings.tolerance,
                 "Cichocki et al. 2019");
  return findings;
}

}  // namespace four_beads

namespace zimm {

constexpr double kBead = 0.25;  // in rms bond lengths
constexpr double kStep = 5e-4;
constexpr int kShort = 4;
constexpr int kLong = 32;

/// Exact at short times: the mean over Gaussian chains of a third of the RPY tensor's trace, which
/// is a / r, or 1 - r / 4a for beads that overlap.
double kirkwood(int beads) {
  double sum = beads;
  for (int apart = 1; apart < beads; ++apart) {
    constexpr double kWidth = 1e-3;
    for (int n = 0; n < 8000; ++n) {
      const double x = (n + 0.5) * kWidth;
      const double r = x * std::sqrt(apart / 3.0);
      const double share = kWidth * std::sqrt(2 / std::numbers::pi) * x * x * std::exp(-x * x / 2);
      sum += 2 * (beads - apart) * share * (r < 2 * kBead ? 1 - r / (4 * kBead) : kBead / r);
    }
  }
  return sum / (beads * beads);
}

std::string name_of(std::string_view model, int beads) {
  return fmt::format("{} {}", model, beads);
}

/// Each replica is one block of the error, and starts from its own equilibrium.
std::vector<Experiment> design(const Effort& effort) {
  const auto gaussian = [](std::mt19937_64& engine) {
    return std::numbers::inv_sqrt3 * normal_vector(engine);
  };
  std::vector<Experiment> experiments;
  for (const std::string_view model : {"rpy", "none"}) {
    for (const int beads : {kShort, kLong}) {
      experiments.push_back(
          {.name = name_of(model, beads),
           .yaml = fmt::format(R"(
box: open
particles:
  types: {{bead: {{radius: {}}}}}
  chains: {{chain: {{beads: bead, repeat: {}, count: 4}}}}
forces: {{bonds: {{kind: harmonic_bond, stiffness: 3, length: 0}}}}
stages:
  - {{name: measure, hydrodynamics: {{model: {}, sampler: split, window: 1}}, compute: {{ewald: null}}}}
run: {{dt: {}, steps: {}}})",
                               kBead, beads, model, kStep, effort.count(200, 400)),
           .replicas = effort.pick(1, 2) * kBlocks,
           .observe_every = 1,
           .make_probe = watch_centres(std::vector(beads, 1.0 / beads), kStep / kBead),
           .prepare = [=](System& start, std::uint64_t seed) {
             lay_out_chains(start, seed, beads, gaussian);
           }});
    }
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  const auto ratio = [&](std::string_view model) {
    return results.at(name_of(model, kLong)).mean("D") /
           results.at(name_of(model, kShort)).mean("D");
  };
  const Readings& longest = results.at(name_of("rpy", kLong));
  Findings findings;
  findings.check("D of 32 beads over 4, no hydrodynamics", ratio("none"), 1.0 * kShort / kLong, 0,
                 "Rouse");
  findings.check("D of 32 beads over 4, RPY", ratio("rpy"), kirkwood(kLong) / kirkwood(kShort),
                 longest.tolerance, "Kirkwood");
  findings.check("D/D0 of 32 beads, RPY", longest.mean("D"), kirkwood(kLong), longest.tolerance,
                 "Kirkwood");
  return findings;
}

}  // namespace zimm
}  // namespace

const Case kFourBeads{
    "four_beads", "Long-time diffusion of a flexible chain",
    "Beads of radii 3, 1, 1 and 1 on springs, in open space. Kirkwood's formula gives 0.3746, and "
    "the long-time value is lower by a quarter.",
    four_beads::design, four_beads::judge};

const Case kZimm{
    "zimm", "Zimm against Rouse",
    "A Gaussian chain's centre diffuses as 1/N without hydrodynamics, and nearly as the inverse of "
    "its size with them.",
    zimm::design, zimm::judge};

}  // namespace perrin::validation
