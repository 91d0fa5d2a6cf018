#include <fmt/core.h>

#include <array>

#include "validation/case.hpp"

// The energy of ionic crystals, before anything has moved.
namespace perrin::validation {
namespace {
namespace madelung {

constexpr double kEdge = 3;  // of the cubic cell
constexpr int kCells = 3;    // along each side
constexpr double kCharge = 2;
constexpr double kBjerrumLength = 0.7;
constexpr double kKT = 1.3;

struct Crystal {
  std::string_view name;
  bool face_centred;
  Vec3d anion;    ///< from a cation, in edges
  double length;  ///< that the constant refers to, likewise
  double constant;

  [[nodiscard]] int pairs() const { return (face_centred ? 4 : 1) * kCells * kCells * kCells; }
};

constexpr std::array<Crystal, 3> kCrystals{
    {{"rock salt", true, {0.5, 0, 0}, 0.5, 1.7475645946},
     {"zincblende", true, {0.25, 0.25, 0.25}, std::numbers::sqrt3 / 4, 1.6380550533},
     {"caesium chloride", false, {0.5, 0.5, 0.5}, 1, 2.0353615095}}};

void arrange(const Crystal& crystal, System& system) {
  constexpr std::array<Vec3d, 4> kSites{{{0, 0, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}}};
  for (int i = 0; i < crystal.pairs(); ++i) {
    const Vec3i cell{i % kCells, i / kCells % kCells, i / (kCells * kCells) % kCells};
    const Vec3d cation = cell.as<double>() + kSites[i / (kCells * kCells * kCells)];
    system.positions[i] = kEdge * cation;
    system.positions[crystal.pairs() + i] = kEdge * (cation + crystal.anion);
  }
}

std::vector<Experiment> design(const Effort& /*effort*/) {
  std::vector<Experiment> experiments;
  for (const Crystal& crystal : kCrystals) {
    const auto watch = [](const Frame& frame, Samples& samples) {
      samples["energy"].push_back(frame.potential_energy);
    };
    experiments.push_back(
        {.name = std::string(crystal.name),
         .yaml = fmt::format(R"(
fluid: {{kT: {0}}}
box: {{size: {1}}}
particles:
  types:
    cation: {{radius: 0.1, charge: {2}, count: {3}}}
    anion: {{radius: 0.1, charge: -{2}, count: {3}}}
forces: {{ions: {{kind: coulomb, bjerrum_length: {4}}}}}
stages: [{{name: measure, hydrodynamics: {{model: none}}}}]
electrostatics: {{tolerance: 2.0e-5}}
run: {{dt: 1.0e-9, steps: 1}})",
                             kKT, kEdge * kCells, kCharge, crystal.pairs(), kBjerrumLength),
         .observe_every = 1,
         .make_probe = [watch](const System&) { return watch; },
         .prepare = [&crystal](System& start, std::uint64_t) { arrange(crystal, start); }});
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  for (const Crystal& crystal : kCrystals) {
    const Readings& readings = results.at(std::string(crystal.name));
    const double of_pair = kKT * kBjerrumLength * kCharge * kCharge / (crystal.length * kEdge);
    const double spacing = kCells / std::cbrt(2 * crystal.pairs());
    findings.check(
        fmt::format("Madelung constant, {}", crystal.name),
        Measurement::exact(-readings.series("energy").front() / crystal.pairs() / of_pair),
        crystal.constant, readings.electrostatic_tolerance * crystal.length / spacing, "Ewald sum");
  }
  return findings;
}

}  // namespace madelung
}  // namespace

const Case kMadelung{
    "madelung", "Madelung constants",
    "The Coulomb energy of rock salt and zincblende, on the distance between neighbours, and of "
    "caesium chloride, on the cube's edge. There is no noise, so the band is the tolerance.",
    madelung::design, madelung::judge};

}  // namespace perrin::validation
