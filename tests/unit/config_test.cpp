#include "app/config/config.hpp"

#include "tests/support/input_files.hpp"

namespace perrin {
namespace {

using Overrides = std::vector<std::string>;

constexpr const char* kMinimal = R"(box: {volume_fraction: 0.2}
particles:
  types:
    colloid: {radius: 1, count: 2e3}
run:
  dt: 1e-3
  steps: 2000
)";

constexpr const char* kFull = R"(fluid: {viscosity: 3, kT: 0.7}
box: {vectors: [[40, 0, 0], [4, 50, 0], [1, 2, 60]]}
particles:
  types:
    small: {radius: 0.1, count: 010, charge: -1.5}
    "grosse, é": {radius: 2.5, count: 0}
forces:
  contact: {kind: Repulsion, stiffness: 100}
  gravity: {kind: constant, force: [0, 1e-7, -1], types: ["grosse, é"]}
hydrodynamics: {model: NONE, tolerance: 1e-8, window: 16, sampler: lanczos}
compute:
  placement: hybrid
  precision: double
  threads: 4
  gpus: [1, 0, 1]
  memory: 1.5 GiB
  ewald:
    order: 6
    shape: 9.5
    product: {cutoff: 5, mesh: 48}
    block: {order: auto, mesh: [8, 10, 12], interpolation: on_the_fly}
run: {dt: 0.1, steps: 5000000000, seed: 18446744073709551615}
output: {directory: "my runs/#1", trajectory: {every: 0}}
)";

class ConfigTest : public InputFilesTest {
 protected:
  Config load(const std::string& text, const Overrides& overrides = {}) {
    return load_config(write("run.yaml", text), overrides);
  }
  std::string refusal_of(const std::string& text, const Overrides& overrides = {}) {
    return refusal([&] { load(text, overrides); });
  }
};

TEST_F(ConfigTest, FillsInDefaults) {
  const std::string resolved = to_yaml(load(kMinimal, {"run.seed=7"}));
  EXPECT_EQ(resolved, R"(format_version: 1
fluid: {viscosity: 0.05305164769729845, kT: 1}
box: {volume_fraction: 0.2}
particles:
  types:
    colloid: {radius: 1, count: 2000}
flow: {shear_rate: 0}
forces: {}
hydrodynamics:
  model: rpy
  tolerance: 0.001
  window: 1
  sampler: split
electrostatics:
  tolerance: 0.001
compute:
  placement: auto
  precision: auto
  threads: auto
  gpus: [0]
  memory: auto
  reproducible: false
  ewald: {cutoff: auto, shape: auto, mesh: auto, order: auto, interpolation: auto}
run: {dt: 0.001, steps: 2000, seed: 7, max_move: auto, wall_time: null}
output:
  directory: out
  trajectory: {every: 20}
  observables: {every: 20}
  checkpoint: {every: 0, wall_time: 600 s}
)");
  EXPECT_EQ(to_yaml(load(resolved)), resolved);
  EXPECT_EQ(load(kMinimal, {"run.steps=3"}).output.trajectory_every, 1U);
}

TEST_F(ConfigTest, ReadsEveryKeyAndWritesItBack) {
  for (const std::string& text : {std::string(kFull), to_yaml(load(kFull))}) {
    SCOPED_TRACE(text);
    const Config config = load(text);
    EXPECT_TRUE(std::get<Box>(config.box).vectors().c == (Vec3d{1, 2, 60}));
    ASSERT_EQ(config.particles.types.size(), 2U);
    EXPECT_EQ(config.particles.types[0].count, 10U);
    EXPECT_EQ(config.particles.types[1].name, "grosse, é");
    EXPECT_EQ(config.particles.types[1].radius, 2.5);
    EXPECT_EQ(config.run.steps, 5'000'000'000U);
    EXPECT_EQ(config.output.directory, "my runs/#1");
    EXPECT_EQ(config.output.trajectory_every, 0U);

    const SimulationSettings settings = simulation_settings(config);
    EXPECT_EQ(settings.fluid.viscosity, 3);
    EXPECT_EQ(settings.fluid.kT, 0.7);
    EXPECT_EQ(settings.dt, 0.1);
    EXPECT_EQ(settings.seed, UINT64_MAX);
    ASSERT_EQ(settings.forces.size(), 2U);
    EXPECT_EQ(std::get<Repulsion>(settings.forces[0].law).stiffness, 100);
    EXPECT_TRUE(settings.forces[0].types.empty());
    EXPECT_EQ(settings.forces[1].name, "gravity");
    EXPECT_TRUE(std::get<ConstantForce>(settings.forces[1].law).force == (Vec3d{0, 1e-7, -1}));
    EXPECT_EQ(settings.forces[1].types, std::vector<int>{1});
    EXPECT_EQ(settings.hydrodynamics.model, HydrodynamicModel::kNone);
    EXPECT_EQ(settings.hydrodynamics.tolerance, 1e-8);
    EXPECT_EQ(settings.hydrodynamics.window, 16);
    EXPECT_EQ(settings.hydrodynamics.sampler, Sampler::kLanczos);
    EXPECT_EQ(settings.compute.placement, Placement::kHybrid);
    EXPECT_EQ(settings.compute.precision, Precision::kDouble);
    EXPECT_EQ(settings.compute.threads, 4);
    EXPECT_EQ(settings.compute.gpus, (std::vector{1, 0, 1}));
    EXPECT_EQ(settings.compute.memory_bytes, std::size_t{1536} << 20);
    EXPECT_TRUE(settings.compute.product_pins == (PlanPins{5, 9.5, Vec3i{48, 48, 48}, 6, {}}));
    EXPECT_TRUE(settings.compute.block_pins ==
                (PlanPins{{}, 9.5, Vec3i{8, 10, 12}, {}, Interpolation::kOnTheFly}));
  }
}

TEST_F(ConfigTest, DrawsASeedAndRecordsIt) {
  const Config config = load(kMinimal);
  EXPECT_NE(load(kMinimal).run.seed, config.run.seed);
  EXPECT_EQ(load(to_yaml(config)).run.seed, config.run.seed);
}

TEST_F(ConfigTest, TheResolvedFileFindsTheStartFileFromElsewhere) {
  const auto start = write("données/start.xyz", "");
  const Config config = load(kMinimal, {"particles.file=données/start.xyz", "particles.frame=-2",
                                        "particles.types.colloid.count=null", "box=null"});
  const Config again = load_config(write("out/config.yaml", to_yaml(config)), {});
  EXPECT_EQ(again.particles.file, start);
  EXPECT_EQ(again.particles.frame, -2);
  EXPECT_TRUE(std::holds_alternative<BoxFromStartFile>(again.box));
}

TEST_F(ConfigTest, OverridesApplyInOrder) {
  EXPECT_EQ(load(kMinimal, {"run.steps=1", "run.steps = 2"}).run.steps, 2U);
  EXPECT_EQ(load(kFull, {"hydrodynamics={model: none}"}).hydrodynamics.window, 1);
  EXPECT_EQ(load(kMinimal, {"output.directory=kT=2"}).output.directory, "kT=2");
  EXPECT_EQ(load(kMinimal, {"compute.memory=500mb"}).compute.memory_bytes, 500'000'000U);
}

TEST_F(ConfigTest, NullRemovesAKey) {
  const Config config =
      load(kFull, {"forces.contact=null", "forces.absent=null", "fluid.kT=null", "stages=null"});
  ASSERT_EQ(config.forces.size(), 1U);
  EXPECT_EQ(config.forces[0].name, "gravity");
  EXPECT_EQ(config.fluid.kT, 1);
  EXPECT_TRUE(mentions(refusal_of(kFull, {"forces.gravty=null"}), {"did you mean 'gravity'?"}));
  EXPECT_TRUE(mentions(refusal_of(kFull, {"run.sed=null"}), {"did you mean 'seed'?"}));
}

TEST_F(ConfigTest, OneFormOfBoxReplacesAnother) {
  for (const char* size : {"[10, 20, 30]", "10"}) {
    const Config config = load(kMinimal, {std::string("box.size=") + size});
    EXPECT_TRUE(mentions(to_yaml(config), {std::string("box: {size: ") + size + "}"}));
  }
  EXPECT_EQ(std::get<VolumeFraction>(load(kFull, {"box.volume_fraction=0.3"}).box).value, 0.3);
  EXPECT_EQ(std::get<VolumeFraction>(load(kMinimal, {"box.size=null"}).box).value, 0.2);
}

TEST_F(ConfigTest, RefusalsNameTheFileLineAndKey) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"  time: 1",
       "run.yaml:8: run.time: unknown key 'time'; use dt, steps, seed, max_move or wall_time"},
      {"  seeed: 1", "run.yaml:8: run.seeed: unknown key 'seeed'; did you mean 'seed'?"},
      {"fluid:\n  kt: 1", "run.yaml:9: fluid.kt: unknown key 'kt'; did you mean 'kT'?"},
      {"fluid:\n  kT:\n\n", "run.yaml:9: fluid.kT: has no value; give a number of 0 or more"},
      {"fluid: {kT:1}", "put a space after the colon"},
      {"fluid: {kT: 0,5}", "decimal point"},
      {"fluid.kT: 1", "here write fluid: {kT: ...}"},
      {"hydro: {}", "did you mean 'hydrodynamics'?"},
      {"forces:\n  - {kind: repulsion}",
       "run.yaml:8: forces: found a list of 1; give each one a name"},
      {"forces:\n  f: {kind: repulsion}", "run.yaml:9: forces.f.stiffness: missing"},
      {"forces:\n  \xE9: {}", "run.yaml:9: forces: '\\xe9' cannot be a name"}};
  for (const auto& [extra, expected] : cases)
    EXPECT_TRUE(mentions(refusal_of(kMinimal + extra), {expected}));

  EXPECT_TRUE(mentions(refusal_of(""), {"run.yaml: particles.types: missing"}));
  EXPECT_TRUE(
      mentions(refusal_of("2\n\nX 0 0 0", {"run.dt=1"}), {"run.yaml: found", "'key: value'"}));
  EXPECT_TRUE(
      mentions(refusal([] { load_config("absent.yaml", {}); }), {"absent.yaml", "No such file"}));
  EXPECT_TRUE(mentions(refusal([] { load_config(".", {}); }), {"Is a directory"}));
}

TEST_F(ConfigTest, RefusesBadValuesAtTheirOverride) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"run.steps", "write KEY=VALUE"},
      {"run..steps=1", "dotted path"},
      {"run.seed=", "has no value"},
      {"run.dt=null", "run.dt: missing"},
      {"run.dt=0", "above 0"},
      {"run.dt=.nan", "found '.nan'"},
      {"run.steps=0", "whole number from 1"},
      {"run.steps=1.5", "whole number"},
      {"run.seed=-1", "whole number from 0"},
      {"fluid.kT=-1", "0 or more"},
      {"hydrodynamics.tolerance=0", "from 1e-8 to 1e-2"},
      {"hydrodynamics.tolerance=1", "from 1e-8 to 1e-2"},
      {"hydrodynamics.tolerance=-1e-3", "from 1e-8 to 1e-2"},
      {"hydrodynamics.window=257", "from 1 to 256"},
      {"hydrodynamics.model=ryp", "did you mean 'rpy'?"},
      {"compute.placement=cuda", "use cpu, hybrid, gpu or auto"},
      {"compute.memory=8", "such as 8 GiB"},
      {"compute.memory=-1 GB", "such as 8 GiB"},
      {"compute.gpus=[]", "compute.placement"},
      {"compute.gpus=[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0]", "16 GPUs at most"},
      {"compute.ewald.block.order=5", "4, 6, 8 or auto"},
      {"compute.ewald.block.oder=4", "did you mean 'order'?"},
      {"box=null", "box: missing"},
      {"box={size: 4, volume_fraction: 0.1}", "box.size already gives the box"},
      {"box.volume_fraction=20", "below 1"},
      {"box.size=[1, 2]", "found a list of 2"},
      {"box.size=[1, -2, 3]", "box.size[1]"},
      {"box.vectors=[[1, 0, 0], [2, 0, 0], [0, 0, 1]]", "no volume"},
      {"box.size=[10, 2e6, 10]", "every 10 one way and every 2000000 another"},
      {"particles.types.rod.count=1", "particles.types.rod.radius: missing"},
      {"particles.types.rod.radius=1", "particles.types.rod.count: missing"},
      {"particles.types={a: {radius: 1, count: 0}}", "add up to 0"},
      {"particles.frame=0", "no start file"},
      {"particles.file=absent.xyz", "relative to the configuration file"},
      {"forces.f={kind: repulsoin}", "did you mean 'repulsion'?"},
      {"forces.f={knd: repulsion}", "did you mean 'kind'?"},
      {"forces.f={kind: constant, stiffness: 1}", "use kind, force or types"},
      {"forces.f={kind: constant, force: 1}", "[x, y, z]"},
      {"forces.f={kind: repulsion, stiffness: 1, types: [coloid]}", "did you mean 'colloid'?"},
      {"forces.f={kind: repulsion, stiffness: 1, types: [colloid, colloid]}", "twice"},
      {"forces.f={kind: repulsion, stiffness: 1, types: []}", "at least one type"}};
  for (const auto& [assignment, expected] : cases) {
    EXPECT_TRUE(
        mentions(refusal_of(kMinimal, {assignment}), {"--set " + assignment + ": ", expected}));
  }
  EXPECT_TRUE(mentions(refusal_of(kMinimal, {"particles.file=run.yaml"}),
                       {"run.yaml:4: particles.types.colloid.count: the start file gives"}));
}

TEST_F(ConfigTest, DurationsHaveUnitsInAnyRun) {
  EXPECT_EQ(load(kMinimal, {"run.wall_time=1.5 h"}).run.wall_seconds, 5400);
  EXPECT_EQ(load(kMinimal, {"output.checkpoint.wall_time=2 min"}).output.checkpoint_seconds, 120);
  for (const char* assignment : {"run.wall_time=60", "run.wall_time=12:00:00", "run.wall_time=3 m"})
    EXPECT_TRUE(mentions(refusal_of(kMinimal, {assignment}), {"run.wall_time", "10 min"}));
}

TEST_F(ConfigTest, RefusesANewerFormatBeforeItsKeys) {
  EXPECT_TRUE(mentions(refusal_of(kMinimal, {"novelty=1", "format_version=2"}),
                       {"format version 2", "newer Perrin"}));
}

TEST_F(ConfigTest, TheElectrostaticToleranceFollowsThatOfTheHydrodynamics) {
  EXPECT_EQ(load(kFull).electrostatics.tolerance, 1e-8);
  EXPECT_EQ(load(kFull, {"electrostatics.tolerance=1e-4"}).electrostatics.tolerance, 1e-4);
}

TEST_F(ConfigTest, RefusesACoulombForceThatMustBeAMistake) {
  const std::string force = "forces.q={kind: coulomb, bjerrum_length: 1}";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"forces.q.permittivity=2", "keep one of the two"},
      {"forces.q.bjerrum_length=null", "or permittivity"},
      {"forces.r={kind: coulomb, permittivity: 1}", "'q' is already"},
      {"fluid.kT=0", "give permittivity"},
      {"particles.types.small.charge=0", "has a charge"},
      {"electrostatics.screening_length=0", "screening_length"}};
  for (const auto& [assignment, expected] : cases) {
    EXPECT_TRUE(mentions(refusal_of(kFull, {force, assignment}), {expected}));
  }
  EXPECT_TRUE(load(kFull, {force}).notes.empty());
  EXPECT_TRUE(mentions(load(kFull).notes.at(0), {"charges exert no force"}));
}

TEST_F(ConfigTest, LocatesTheEnginesRefusals) {
  const Config config = load(kFull, {"compute.threads=2"});
  const auto located = [&](const char* key) {
    return std::string(config.origins.locate(SettingError(key, "no")).what());
  };
  EXPECT_TRUE(mentions(located("compute.placement"), {"run.yaml:12: compute.placement: no"}));
  EXPECT_EQ(located("compute.threads"), "--set compute.threads=2: compute.threads: no");
  EXPECT_TRUE(
      mentions(located("compute.ewald.cutoff"), {"run.yaml:20: compute.ewald.product.cutoff"}));
  EXPECT_TRUE(mentions(located("compute.ewald.block.shape"), {"run.yaml:19: compute.ewald.shape"}));
  EXPECT_TRUE(mentions(located("particles.frame"), {"run.yaml: particles.frame: no"}));
}

TEST(ApplyConfig, TakesOnlyWhatApplyUses) {
  const ApplyConfig config = load_apply_config(Overrides{
      "fluid.viscosity=2", "hydrodynamics.tolerance=1e-6", "compute.placement=cpu", "run.seed=5"});
  EXPECT_EQ(config.fluid.viscosity, 2);
  EXPECT_EQ(config.hydrodynamics.tolerance, 1e-6);
  EXPECT_EQ(config.compute.placement, Placement::kCpu);
  EXPECT_EQ(config.seed, 5U);
  EXPECT_STREQ(load_apply_config({}).origins.locate(SettingError("compute.memory", "no")).what(),
               "compute.memory: no");
  for (const char* assignment : {"run.dt=1", "box.size=4", "output.directory=a"}) {
    EXPECT_TRUE(mentions(refusal([&] { load_apply_config(Overrides{assignment}); }),
                         {assignment, "does not apply to 'perrin apply'"}));
  }
}

TEST(BenchConfig, OverridesTheCallersDefaults) {
  const Config config = load_bench_config(
      kMinimal, Overrides{"box.volume_fraction=0.4", "forces.f={kind: repulsion, stiffness: 1}"});
  EXPECT_EQ(std::get<VolumeFraction>(config.box).value, 0.4);
  EXPECT_EQ(config.forces.size(), 1U);
  EXPECT_EQ(config.run.steps, 2000U);
  for (const char* assignment :
       {"particles.types.colloid.count=1", "box.size=4", "output.directory=a"}) {
    EXPECT_TRUE(mentions(refusal([&] { load_bench_config(kMinimal, Overrides{assignment}); }),
                         {assignment, "does not apply to 'perrin bench'"}));
  }
}

}  // namespace
}  // namespace perrin
