#include <fmt/core.h>

#include <array>

#include "validation/case.hpp"
#include "validation/cube.hpp"
#include "validation/known_answers.hpp"

// One step's displacements of two spheres have the covariance 2 kT M_ij dt, exactly. In an ideal
// gas every pair is a sample, at every distance and in every direction.
namespace perrin::validation {
namespace pair_correlation {

constexpr double kEdge = 16;
constexpr int kCount = 160;
constexpr double kStep = 0.05;
constexpr double kBinWidth = 0.5;
constexpr int kFirstBin = 1;  // closer pairs are rare
constexpr int kBins = 16;     // to half an edge
constexpr std::array kCheckedBins{2, 4, 8, 14};

std::string key(std::string_view what, int bin) { return fmt::format("{} {}", what, bin); }

/// For each bin of distance, sums over a step's pairs.
class PairProbe {
 public:
  void operator()(const Frame& frame, Samples& samples) {
    if (!before_.empty()) sample(frame.positions, samples);
    before_.assign(frame.positions.begin(), frame.positions.end());
  }

 private:
  struct Sums {
    double pairs = 0;
    PairMobility measured{}, expected{};
  };

  void sample(std::span<const Vec3d> now, Samples& samples) const {
    std::array<Sums, kBins> bins{};
    for (std::size_t i = 0; i < now.size(); ++i) {
      const Vec3d first = now[i] - before_[i];
      for (std::size_t j = 0; j < i; ++j) {
        const Vec3d apart = nearest_image(before_[i] - before_[j], kEdge);
        const double r = norm(apart);
        if (!(r < kBins * kBinWidth)) continue;
        const Vec3d second = now[j] - before_[j];
        const double along = dot(first, apart) * dot(second, apart) / (r * r);
        const PairMobility expected = mean_pair_mobility(r, kEdge);
        Sums& sums = bins.at(static_cast<std::size_t>(r / kBinWidth));
        ++sums.pairs;
        sums.measured.along += along / (2 * kStep);
        sums.measured.across += (dot(first, second) - along) / (4 * kStep);
        sums.expected.along += expected.along;
        sums.expected.across += expected.across;
      }
    }
    for (int bin = kFirstBin; bin < kBins; ++bin) {
      const Sums& sums = bins.at(bin);
      if (sums.pairs == 0) continue;
      samples[key("along", bin)].push_back(sums.measured.along / sums.pairs);
      samples[key("across", bin)].push_back(sums.measured.across / sums.pairs);
      samples[key("expected along", bin)].push_back(sums.expected.along / sums.pairs);
      samples[key("expected across", bin)].push_back(sums.expected.across / sums.pairs);
    }
  }

  std::vector<Vec3d> before_;
};

std::vector<Experiment> design(const Effort& effort) {
  const std::string yaml = fmt::format(R"(
box: {{size: {}}}
particles: {{types: {{sphere: {{radius: 1, count: {}}}}}}}
run: {{dt: {}}}
stages:
  - {{name: scatter, hydrodynamics: {{model: none}}, run: {{steps: 400}}}}
  - {{name: measure, hydrodynamics: {{model: rpy, window: 1}}, run: {{steps: {}}}}})",
                                       kEdge, kCount, kStep, effort.count(16000, 40000));
  return {{.name = "gas", .yaml = yaml, .observe_every = 1, .make_probe = [](const System&) {
             return PairProbe();
           }}};
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  const Readings& readings = results.at("gas");
  Findings findings;
  Figure figure{"pair_correlation", "Correlation of two spheres' displacements", "r / a",
                "covariance / (2 D₀ dt)"};
  for (const bool along : {true, false}) {
    const std::string direction = along ? "along" : "across";
    const int colour = along ? 0 : 1;
    Series measured{direction + " the line of centres", Series::Style::kPoints, colour};
    for (int bin = kFirstBin; bin < kBins; ++bin) {
      const Measurement covariance = readings.mean(key(direction, bin));
      measured.add((bin + 0.5) * kBinWidth, covariance);
      if (std::ranges::count(kCheckedBins, bin) == 0) continue;
      findings.check(
          fmt::format("{}, r/a from {} to {}", direction, bin * kBinWidth, (bin + 1) * kBinWidth),
          covariance, readings.mean(key("expected " + direction, bin)).value, readings.tolerance,
          "periodic RPY tensor");
    }
    figure.series.push_back(Series::curve("RPY, " + direction, colour, 0, kEdge / 2, [&](double r) {
      const PairMobility mobility = mean_pair_mobility(r, kEdge);
      return along ? mobility.along : mobility.across;
    }));
    figure.series.push_back(measured);
  }
  findings.figures.push_back(figure);
  return findings;
}

}  // namespace pair_correlation

const Case kPairCorrelation{
    "pair_correlation", "Correlation between two spheres' displacements",
    "The covariance of two spheres' steps, over 2 D0 dt, along and across their line of centres: "
    "overlapping, in contact and far apart, in a cube of 16 radii.",
    pair_correlation::design, pair_correlation::judge};

}  // namespace perrin::validation
