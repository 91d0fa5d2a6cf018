#include <fmt/core.h>

#include <array>
#include <random>

#include "validation/case.hpp"
#include "validation/cube.hpp"
#include "validation/known_answers.hpp"

// One step without noise, under a force that is the same on every sphere.
namespace perrin::validation {
namespace {

constexpr double kRadius = 1.5;
constexpr double kViscosity = 2;
constexpr double kWeight = 5;

std::string settling(double phi, std::string_view start, int count) {
  return fmt::format(R"(
fluid: {{viscosity: {}, kT: 0}}
box: {{volume_fraction: {}}}
particles: {{{} types: {{sphere: {{radius: {}, count: {}}}}}}}
forces: {{gravity: {{kind: constant, force: [0, 0, {}]}}}}
run: {{dt: 0.1, steps: 1}}
)",
                     kViscosity, phi, start, kRadius, count, -kWeight);
}

/// Over Stokes's.
double speed_in(const Diffusion& summary) {
  return -summary.velocity[2].value * 6 * std::numbers::pi * kViscosity * kRadius / kWeight;
}

namespace lattice {

struct Lattice {
  std::string_view name;
  int count;
  double coefficient;
};

constexpr std::array<Lattice, 3> kLattices{
    {{"sc", 216, 1.7601188842}, {"bcc", 250, 1.7918585114}, {"fcc", 256, 1.7917472304}}};
constexpr double kDilute = 0.02;
/// The dense ones run at a tolerance that tells bcc from fcc.
constexpr double kDense = 0.45;

std::string name_of(const Lattice& lattice, double phi) {
  return fmt::format("{}, phi = {}", lattice.name, phi);
}

std::vector<Experiment> design(const Effort& /*effort*/) {
  std::vector<Experiment> experiments;
  for (const Lattice& lattice : kLattices) {
    const std::string start = fmt::format("lattice: {},", lattice.name);
    experiments.push_back({name_of(lattice, kDilute), settling(kDilute, start, lattice.count)});
    experiments.push_back({name_of(lattice, kDense), settling(kDense, start, lattice.count) +
                                                         "hydrodynamics: {tolerance: 2.0e-5}"});
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  for (const Lattice& lattice : kLattices) {
    for (const double phi : {kDilute, kDense}) {
      const Readings& readings = results.at(name_of(lattice, phi));
      findings.check("U/U0, " + name_of(lattice, phi),
                     Measurement::exact(speed_in(readings.summaries.front())),
                     lattice_settling(lattice.coefficient, phi), readings.tolerance, "Ewald sum");
    }
  }
  return findings;
}

}  // namespace lattice

namespace hard_spheres {

struct State {
  double phi;
  /// Of Percus and Yevick's g(r). Verlet and Weis's better one raises the speed by two thirds of
  /// it.
  double theory_error;

  [[nodiscard]] std::string name() const { return fmt::format("phi = {}", phi); }
};

constexpr std::array<State, 3> kStates{{{0.05, 0.0007}, {0.1, 0.0022}, {0.2, 0.0051}}};

int count_for(const Effort& effort) { return effort.pick(200, 400); }

/// Metropolis's method, which has no time step to bias it. The speed depends on density waves as
/// long as the box, and the slowest of them forgets its start in under N^(2/3) / 2 sweeps.
void equilibrate(System& system, std::uint64_t seed) {
  std::vector<Vec3d>& positions = system.positions;
  const auto count = static_cast<double>(positions.size());
  const double edge = system.box.lengths().x;
  const double gap = edge / std::cbrt(count) - 1.5 * kRadius;
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> shift(-gap, gap);
  for (int sweep = 0; sweep < 3 * std::pow(count, 2.0 / 3); ++sweep) {
    for (Vec3d& moved : positions) {
      const Vec3d trial = moved + Vec3d{shift(random), shift(random), shift(random)};
      const auto is_in_the_way = [&](const Vec3d& other) {
        const Vec3d apart = nearest_image(trial - other, edge);
        return dot(apart, apart) < 4 * kRadius * kRadius && &other != &moved;
      };
      if (std::ranges::none_of(positions, is_in_the_way)) moved = trial;
    }
  }
}

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const State& state : kStates) {
    experiments.push_back({.name = state.name(),
                           .yaml = settling(state.phi, "", count_for(effort)),
                           .replicas = effort.count(128, 256),
                           .prepare = equilibrate});
  }
  return experiments;
}

Findings judge(const Effort& effort, const Results& results) {
  const int count = count_for(effort);
  Findings findings;
  Series measured{"Perrin"};
  for (const State& state : kStates) {
    const Readings& readings = results.at(state.name());
    std::vector<double> speeds(readings.summaries.size());
    std::ranges::transform(readings.summaries, speeds.begin(), speed_in);
    measured.add(state.phi, mean_of(speeds));
    findings.check("U/U0, " + state.name(), measured.y.back(),
                   hard_sphere_settling(state.phi, count), state.theory_error + readings.tolerance,
                   "RPY over Percus-Yevick");
  }
  const auto in_box = [count](double phi) { return hard_sphere_settling(phi, count); };
  const auto unbounded = [](double phi) { return hard_sphere_settling(phi, HUGE_VAL); };
  findings.figures.push_back(
      {"settling",
       "Settling of hard spheres in equilibrium",
       "volume fraction",
       "U / U₀",
       {Series::curve("theory, infinite system", 1, 0, 0.25, unbounded),
        Series::curve(fmt::format("theory, N = {}", count), 0, 0, 0.25, in_box), measured}});
  return findings;
}

}  // namespace hard_spheres
}  // namespace

const Case kLatticeSettling{
    "lattice_settling", "Settling of cubic lattices",
    "Simple, body-centred and face-centred lattices settle at U/U0 = 1 - c phi^(1/3) + phi. There "
    "is no noise, so the band is the mobility's tolerance.",
    lattice::design, lattice::judge};

const Case kHardSphereSettling{
    "hard_sphere_settling", "Settling of equilibrated hard spheres",
    "The mean speed of many independent configurations, each equilibrated by Monte Carlo, against "
    "the RPY tensor integrated over the pair distribution and corrected for the box.",
    hard_spheres::design, hard_spheres::judge};

}  // namespace perrin::validation
