#include <algorithm>

#include "app/run/driver.hpp"
#include "app/start/initial_system.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"

namespace perrin {
namespace {

using Overrides = std::vector<std::string>;

constexpr const char* kStaged = R"(box: {size: 20}
particles: {types: {A: {radius: 1, count: 4}, B: {radius: 1, count: 4}}}
forces:
  contact: {kind: repulsion, stiffness: 100, types: [A]}
  gravity: {kind: constant, force: [0, 0, -1], types: [B]}
hydrodynamics: {model: none, window: 4}
compute: {threads: 2, ewald: {product: {order: 6}}}
run: {dt: 0.001, steps: 10}
stages:
  - {name: settle, forces: {contact: {stiffness: 5}}}
  - name: measure
    forces: {contact: null, gravity: {kind: constant, force: [1, 0, 0]}}
    hydrodynamics: {window: null}
    compute: null
    run: {dt: 0.002, steps: 500}
  - fluid: {kT: 0}
)";

std::string stages_refusal(const Overrides& overrides) {
  return refusal([&] { parse_config(kStaged, overrides); });
}

TEST(Stages, EachOverridesTheOneBefore) {
  const Config config = parse_config(kStaged);
  ASSERT_EQ(config.stages.size(), 3);
  const Config& settle = config.stages[0];
  EXPECT_EQ(std::get<Repulsion>(settle.forces.at(0).law).stiffness, 5);
  EXPECT_EQ(settle.forces[0].types, std::vector{0});
  EXPECT_EQ(settle.hydrodynamics.window, 4);
  EXPECT_EQ(settle.run.steps, 10);

  const Config& last = config.stages[2];
  EXPECT_EQ(last.stage_name, "stage3");
  ASSERT_EQ(last.forces.size(), 1);
  EXPECT_TRUE(last.forces[0].types.empty()) << "a force with its kind is a new one";
  EXPECT_EQ(last.hydrodynamics.model, HydrodynamicModel::kNone);
  EXPECT_EQ(last.hydrodynamics.window, 1);
  EXPECT_EQ(last.compute.threads, 2);
  EXPECT_EQ(last.first_step, 510);
  EXPECT_DOUBLE_EQ(last.start_time, 1.01);
  EXPECT_EQ(last.output.trajectory_every, 5);
  EXPECT_EQ(last.run.seed, config.run.seed) << "one seed is drawn for all";
}

TEST(Stages, TheirResolvedTextLoadsToTheSame) {
  const std::string resolved = to_yaml(parse_config(kStaged));
  const Config again = parse_config(resolved);
  EXPECT_EQ(to_yaml(again), resolved);
  EXPECT_EQ(again.stages.at(0).compute.product_pins.order, 6);
  EXPECT_EQ(again.stages.at(1).compute.product_pins.order, std::nullopt);
  EXPECT_TRUE(resolved.ends_with("  - name: stage3\n    fluid: {kT: 0}\n")) << resolved;
}

TEST(Stages, SetReachesOneByNameAndWarnsIfAStageHidesIt) {
  const Config config =
      parse_config(kStaged, Overrides{"stages.stage3.run.steps=7", "stages.settle=null",
                                      "fluid.viscosity=2", "run.dt=1"});
  ASSERT_EQ(config.stages.size(), 2);
  EXPECT_EQ(config.stages[1].run.steps, 7);
  EXPECT_EQ(config.stages[1].fluid.viscosity, 2);
  ASSERT_EQ(config.notes.size(), 1);
  EXPECT_TRUE(mentions(config.notes[0], {"--set run.dt=1", "stages.measure.run.dt"}));
  EXPECT_TRUE(parse_config(kStaged, Overrides{"stages=null"}).stages.empty());
}

TEST(Stages, TheMachineServesTheMostDemanding) {
  const auto placement = [](const Overrides& overrides) {
    return machine_settings(parse_config(kStaged, overrides)).placement;
  };
  EXPECT_EQ(placement({"compute.placement=cpu"}), std::nullopt);
  EXPECT_EQ(placement({"stages.stage3.compute.placement=gpu"}), Placement::kGpu);
}

TEST(Stages, WhatCannotChangeIsRefused) {
  for (const std::string key :
       {"box", "particles", "output.directory", "compute.threads", "compute.gpus"}) {
    for (const char* value : {"=1", "=null"}) {
      EXPECT_TRUE(mentions(stages_refusal({"stages.settle." + key + value}),
                           {"stages[0]." + key, "cannot change between stages"}));
    }
  }
}

TEST(Stages, MistakesAreNamed) {
  const std::vector<std::pair<Overrides, std::string_view>> cases{
      {{"stages=[]"}, "give a list of stages"},
      {{"stages={a: {}}"}, "give a list of stages"},
      {{"stages=[settle]"}, "give a stage"},
      {{"stages=[{name: a}, {name: a}]"}, "two stages are called 'a'"},
      {{"stages=[{name: a.b}]"}, "a name of letters"},
      {{"stages=[{steps: 5}]"}, "write run: {steps: ...}"},
      {{"stages=[{stages: []}]"}, "a stage cannot have stages"},
      {{"stages=[{fluids: {}}]"}, "did you mean 'fluid'?"},
      {{"stages=[{forces: {gravty: null}}]"}, "did you mean 'gravity'?"},
      {{"stages=[{run: {dt: }}]"}, "run.dt: has no value"},
      {{"stages=[{run: {steps: 9000000000000000000}}, {}]"}, "add up to more than"},
      {{"stages.mesure.run.steps=1"}, "did you mean 'measure'?"},
      {{"stages=null", "stages.a.run.steps=1"}, "no list of stages"},
      {{"stages.measure.run.dt=-1"}, "(in stage 'measure')"},
      {{"run.steps=null"}, "(in stage 'settle')"},
      {{"forces.contact.stiffness=-1"}, "forces.contact.stiffness"}};
  for (const auto& [overrides, expected] : cases) {
    EXPECT_TRUE(mentions(stages_refusal(overrides), {expected}));
  }
}

RunResult run(const RunControl& control) {
  const Config config = parse_config(kStaged, Overrides{"run.seed=1"});
  return run_simulation(config, synthetic_machine(), make_initial_system(config, control.notify),
                        control);
}

TEST(Driver, ShowsEachStageFromItsOwnStart) {
  std::vector<std::pair<std::size_t, std::uint64_t>> seen;
  std::vector<Vec3d> last;
  RunControl control;
  control.observe_every = 250;
  control.observe = [&](const Observation& now) {
    seen.emplace_back(now.stage, now.step);
    last.assign(now.positions.begin(), now.positions.end());
  };
  const RunResult result = run(control);
  EXPECT_EQ(seen, (decltype(seen){{0, 0}, {1, 0}, {1, 250}, {1, 500}, {2, 0}, {2, 250}, {2, 500}}));
  EXPECT_EQ(result.system.positions, last);
  EXPECT_EQ(result.steps, 1010);
  EXPECT_EQ(result.summaries.at(1).stage_name, "measure");
  EXPECT_EQ(run({}).system.positions, last) << "watching must not change a run";
}

TEST(Driver, AStoppedRunIsNotCompleteAndBeginsNoFurtherStage) {
  int stages = 0;
  RunControl control;
  control.on_stage = [&](const Config&, std::uint64_t) { ++stages; };
  control.should_stop = [&] { return stages == 2; };
  const RunResult result = run(control);
  EXPECT_FALSE(result.complete);
  EXPECT_EQ(result.steps, 10);
  EXPECT_EQ(stages, 2);
}

}  // namespace
}  // namespace perrin
