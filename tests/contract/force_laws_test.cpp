#include <cmath>
#include <numbers>

#include "app/config/config.hpp"
#include "app/start/initial_system.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

constexpr const char* kChainsAmongSpheres = R"(
fluid: {kT: 0}
box: {vectors: [[34, 0, 0], [9, 30, 0], [-5, 4, 36]]}
particles:
  types:
    a: {radius: 1, count: 150, polydispersity: 0.05, charge: 1}
    b: {radius: 0.7, charge: -2}
    giant: {radius: 4, count: 3}
  chains: {first: {beads: [a, b, b], repeat: 4, count: 10}, second: {beads: b, repeat: 5, count: 6}}
hydrodynamics: {model: none}
electrostatics: {tolerance: 1.0e-8}
run: {dt: 1.0e-4, steps: 1, seed: 1, max_move: 1000}
)";

class ForceLaws : public OnEveryStand {
 protected:
  Simulation simulate(const Config& config, const System& system) {
    SimulationSettings settings = simulation_settings(config);
    settings.compute = compute;
    return {machine, system, settings, notes.notifier()};
  }

  System shaken_start(const Config& config) {
    System system = make_initial_system(config, notes.notifier());
    const Vectors shake = normal_vectors(system.positions.size(), 1);
    for (std::size_t i = 0; i < shake.size(); ++i) system.positions[i] += 0.08 * shake[i];
    return system;
  }

  /// Of four beads of radius 1 along one chain.
  double energy_of(const std::string& force, const Vectors& positions) {
    const Config config = parse_config(
        kChainsAmongSpheres,
        std::vector<std::string>{
            "box=open", "forces.f=" + force,
            "particles={types: {a: {radius: 1, charge: 2}}, chains: {c: {beads: a, repeat: 4}}}"});
    System system = make_initial_system(config, notes.notifier());
    system.positions = positions;
    return simulate(config, system).tally().potential_energy();
  }
};

TEST_P(ForceLaws, EachHasTheEnergyOfItsFormula) {
  const auto of_pair = [&](const std::string& force, double r) {
    return energy_of(force, {{0, 0, 0}, {r, 0, 0}, {0, 100, 0}, {0, 200, 0}});
  };
  const auto lj = [](double x) { return 4 * (std::pow(x, -12) - std::pow(x, -6)); };
  EXPECT_NEAR(of_pair("{kind: wca, epsilon: 3}", 2), 3, 1e-12);
  EXPECT_EQ(of_pair("{kind: wca, epsilon: 3}", 2.25), 0);
  EXPECT_NEAR(of_pair("{kind: lennard_jones, epsilon: 3}", 4.8), 3 * (lj(2.4) - lj(2.5)), 1e-12);
  EXPECT_NEAR(of_pair("{kind: lennard_jones, epsilon: 1, sigma: 3, cutoff: 20}", 9),
              lj(3) - lj(20.0 / 3), 1e-12);
  EXPECT_NEAR(of_pair("{kind: morse, epsilon: 5, alpha: 30}", 2),
              -5 * std::pow(1 - std::exp(-10), 2), 1e-12);
  EXPECT_NEAR(of_pair("{kind: dlvo, epsilon: 7, screening_length: 0.5, cutoff: 30}", 3),
              7 * 2.0 / 3 * std::exp(-2), 1e-12);
  // At a narrow gap h, Hamaker's energy is -A a / 12 h.
  EXPECT_NEAR(of_pair("{kind: dlvo, epsilon: 0, screening_length: 1, hamaker: 12, least_gap: 1e-5}",
                      2.00001),
              -5e4, 50);

  // Right angles, and a quarter turn to the right.
  const Vectors corner{{3, 0, 0}, {0, 0, 0}, {0, 0, 3}, {0, 3, 3}};
  const double quarter = std::numbers::pi / 2;
  EXPECT_NEAR(energy_of("{kind: harmonic_bond, stiffness: 4, length: 1}", corner), 3 * 8, 1e-12);
  EXPECT_NEAR(energy_of("{kind: fene_bond, stiffness: 2, max_length: 5}", corner),
              -3 * 25 * std::log(0.64), 1e-12);
  EXPECT_NEAR(energy_of("{kind: angle, stiffness: 3}", corner), 3 * quarter * quarter, 1e-12);
  EXPECT_NEAR(energy_of("{kind: dihedral, epsilon: 3, degrees: 30}", corner), 4.5, 1e-12);
  EXPECT_NEAR(
      energy_of("{kind: plane_wall, stiffness: 2, point: [0, 0, 3], normal: [0, 0, -7]}", corner),
      2, 1e-12);
  EXPECT_NEAR(energy_of("{kind: sphere_wall, stiffness: 2, center: [0, 0, 0], radius: 5}", corner),
              std::pow(std::sqrt(18) - 4, 2), 1e-12);
}

TEST_P(ForceLaws, ExclusionsCountBonds) {
  const Vectors line{{0, 0, 0}, {0.5, 0, 0}, {1, 0, 0}, {1.5, 0, 0}};
  const std::array repulsion{3 * 2.25 + 2 + 0.25, 2 + 0.25, 0.25, 0.0};
  const std::array coulomb{3 * 2 + 2 + 1 / 1.5, 2 + 1 / 1.5, 1 / 1.5, 0.0};
  for (int bonds = 0; bonds < 4; ++bonds) {
    const std::string exclude = ", exclude: " + std::to_string(bonds) + "}";
    EXPECT_NEAR(energy_of("{kind: repulsion, stiffness: 2" + exclude, line), repulsion[bonds],
                1e-12);
    EXPECT_NEAR(energy_of("{kind: coulomb, permittivity: 1" + exclude, line),
                coulomb[bonds] / std::numbers::pi, 1e-9);
  }
}

constexpr std::array kAmongParticles{
    "{kind: wca, epsilon: 1}",
    "{kind: wca, epsilon: 1, between: [a, b], exclude: 1}",
    "{kind: lennard_jones, epsilon: 2, exclude: 2}",
    "{kind: morse, epsilon: 3, alpha: 4}",
    "{kind: dlvo, epsilon: 5, screening_length: 0.3, hamaker: 1, least_gap: 0.1, exclude: 1}",
    "{kind: repulsion, stiffness: 9, exclude: 1}",
    "{kind: coulomb, permittivity: 0.1, exclude: 2}",
    "{kind: harmonic_bond, stiffness: 5, length: 1, links: second}",
    "{kind: fene_bond, stiffness: 5, max_length: 3, types: b}",
    "{kind: angle, stiffness: 4, degrees: 110}",
    "{kind: dihedral, epsilon: 2, multiplicity: 3, degrees: 40}"};

TEST_P(ForceLaws, EveryForceIsTheGradientOfItsEnergy) {
  std::vector<std::string> forces{
      "{kind: plane_wall, stiffness: 3, point: [5, 5, 5], normal: [1, 2, 3]}",
      "{kind: sphere_wall, stiffness: 3, center: [9, 9, 9], radius: 12, types: a}",
      "{kind: trap, stiffness: [1, 2, 3], center: [0, 0, 0]}"};
  forces.insert(forces.end(), kAmongParticles.begin(), kAmongParticles.end());
  for (const std::string& force : forces) {
    for (const std::string change : {"run.seed=1", "box=open", "particles.types.giant.count=0"}) {
      const Config config =
          parse_config(kChainsAmongSpheres, std::vector{change, "forces.f=" + force});
      const System system = shaken_start(config);
      const std::size_t count = system.positions.size();
      Simulation simulation = simulate(config, system);
      simulation.advance(1);
      const Vectors moved = simulation.positions();

      const Vectors direction = normal_vectors(count, 2);
      double work = 0;
      double scale = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const Vec3d f = system.radius_of(i) / config.run.dt * (moved[i] - system.positions[i]);
        work += dot(f, direction[i]);
        scale += dot(f, f);
      }
      const auto energy_at = [&](double shift) {
        Vectors there = system.positions;
        for (std::size_t i = 0; i < count; ++i) there[i] += shift * direction[i];
        simulation.set_positions(there);
        return simulation.tally().potential_energy();
      };
      ASSERT_GT(scale, 0) << force;
      EXPECT_NEAR((energy_at(-1e-6) - energy_at(1e-6)) / 2e-6, work, 1e-4 * std::sqrt(scale))
          << force << ' ' << change;
    }
  }
}

TEST_P(ForceLaws, EveryVirialIsTheWorkOfAStrain) {
  const Basis<double> strain{{0.3, 0.9, -0.5}, {0.9, -0.7, 0.4}, {-0.5, 0.4, 1}};
  const auto expect_work = [&](const std::string& force, const std::string& change) {
    const Config config =
        parse_config(kChainsAmongSpheres, std::vector{change, "forces.f=" + force});
    const System start = shaken_start(config);
    const auto energy_at = [&](double amount) {
      const auto strained = [&](Vec3d x) { return x + amount * strain.project(x); };
      System system = start;
      for (Vec3d& position : system.positions) position = strained(position);
      const auto& [a, b, c] = start.box.vectors();
      if (!start.box.is_open()) system.box = Box({strained(a), strained(b), strained(c)});
      return simulate(config, system).tally().potential_energy();
    };
    const auto [xx, yy, zz, xy, xz, yz] = simulate(config, start).tally().virial.component;
    const double work = dot<double>({xx, yy, zz}, {strain.a.x, strain.b.y, strain.c.z}) +
                        2 * dot<double>({xy, xz, yz}, {strain.a.y, strain.a.z, strain.b.z});
    const double scale = norm(Vec3d{xx, yy, zz}) + norm(Vec3d{xy, xz, yz});
    ASSERT_GT(scale, 0) << force;
    EXPECT_NEAR((energy_at(-1e-5) - energy_at(1e-5)) / 2e-5, work, 1e-4 * scale)
        << force << ' ' << change;
  };
  for (const char* force : kAmongParticles) {
    for (const char* change : {"run.seed=1", "box=open", "particles.types.giant.count=0"})
      expect_work(force, change);
  }
  for (const char* screening :
       {"electrostatics.screening_length=20", "electrostatics.screening_length=0.3"})
    expect_work("{kind: coulomb, permittivity: 0.1}", screening);
}

TEST_P(ForceLaws, EnergiesAreToldApartByKind) {
  const std::array<std::string, kEnergyKinds> by_kind{
      "{kind: lennard_jones, epsilon: 2}",
      "{kind: harmonic_bond, stiffness: 5, length: 1}",
      "{kind: angle, stiffness: 4}",
      "{kind: dihedral, epsilon: 2}",
      "{kind: coulomb, permittivity: 0.1, exclude: 1}",
      "{kind: trap, stiffness: 1, center: [0, 0, 0]}"};
  const auto tally_of = [&](const std::vector<std::string>& forces) {
    const Config config = parse_config(kChainsAmongSpheres, forces);
    return simulate(config, shaken_start(config)).tally();
  };
  std::vector<std::string> all;
  for (const std::string& force : by_kind)
    all.push_back("forces.f" + std::to_string(all.size()) + "=" + force);
  const Tally together = tally_of(all);
  for (int kind = 0; kind < kEnergyKinds; ++kind) {
    const double alone = tally_of({all[kind]}).potential_energy();
    EXPECT_NEAR(together.energy[kind], alone, 1e-7 * std::abs(alone)) << all[kind];
  }
}

TEST_P(ForceLaws, TheSearchFindsEveryPairOfALongRange) {
  for (const std::string change : {"run.seed=1", "box=open", "particles.types.giant.count=0"}) {
    const Config config =
        parse_config(kChainsAmongSpheres,
                     std::vector<std::string>{change, "fluid.kT=1", "hydrodynamics.model=rpy",
                                              "forces.f={kind: morse, epsilon: 1, alpha: 3}"});
    System system = make_initial_system(config, notes.notifier());
    Simulation simulation = simulate(config, system);
    simulation.advance(12);
    const Vectors x = simulation.positions();
    double expected = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const double gap =
            norm(system.box.nearest_image(x[i] - x[j])) - system.radius_of(i) - system.radius_of(j);
        if (3 * gap < 10)
          expected += std::pow(1 - std::exp(-3 * gap), 2) - std::pow(1 - std::exp(-10), 2);
      }
    }
    EXPECT_NEAR(simulation.tally().potential_energy(), expected, 1e-9) << change;
  }
}

TEST_P(ForceLaws, ABlowUpNamesItsStepAndParticles) {
  // The pull stretches the dumbbell by 1 in each step, less what the weak spring takes back.
  const std::vector<std::string> pulled{
      "particles={types: {a: {radius: 1}, b: {radius: 1}}, chains: {c: {beads: [a, b]}}}",
      "run.dt=0.01",
      "forces={bond: {kind: fene_bond, stiffness: 1e-3, max_length: 40.5}, pull: {kind: constant, "
      "force: [100, 0, 0], types: b}}"};
  const auto failure = [&](const std::string& change) {
    std::vector<std::string> overrides = pulled;
    overrides.insert(overrides.end(), {"box=open", change});
    const Config config = parse_config(kChainsAmongSpheres, overrides);
    System system = make_initial_system(config, notes.notifier());
    system.positions = {{0, 0, 0}, {2, 0, 0}};
    try {
      simulate(config, system).advance(100);
    } catch (const std::runtime_error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_TRUE(mentions(failure("run.seed=1"), {"in step 40:", "particles 0 and 1",
                                               "FENE bond breaks", "run.dt to 0.0025"}));
  EXPECT_TRUE(
      mentions(failure("hydrodynamics.model=rpy"), {"particles 0 and 1", "FENE bond breaks"}));
  EXPECT_TRUE(mentions(failure("run.max_move=0.1"),
                       {"in step 1:", "particle 1 ", "by 1,", "run.dt to 0.0005"}));
}

PERRIN_ON_EVERY_STAND(ForceLaws);

}  // namespace
}  // namespace perrin
