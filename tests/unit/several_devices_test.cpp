#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "core/device/energy_meter.hpp"
#include "core/mobility/blueprint.hpp"
#include "core/mobility/mobility.hpp"
#include "cpu/device.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

Machine machine_with_cards(int cards) {
  Machine machine = synthetic_machine(true);
  while (--cards > 0) machine.further_accelerators.push_back(cpu::make_device());
  return machine;
}

TEST(SeveralDevices, TheSecondCardTakesTheNearHalfUnlessTheCpuDoes) {
  const Machine machine = machine_with_cards(3);
  const Halves gpu = halves_of(machine, Placement::kGpu);
  EXPECT_EQ(gpu.wave, machine.accelerator.get());
  EXPECT_EQ(gpu.near, machine.further_accelerators[0].get());
  ASSERT_EQ(gpu.helper_count, 1);
  EXPECT_EQ(gpu.helpers[0], machine.further_accelerators[1].get());

  const Halves hybrid = halves_of(machine, Placement::kHybrid);
  EXPECT_EQ(hybrid.near, machine.host.get());
  EXPECT_EQ(hybrid.helper_count, 2);
  EXPECT_EQ(halves_of(machine, Placement::kCpu).helper_count, 0);
}

TEST(SeveralDevices, SharedColumnsAreThoseOfOneDevice) {
  const System system = make_system(Structure::kSuspension, Shape::kTilted, 200);
  ComputeSettings compute;
  compute.placement = Placement::kHybrid;
  compute.product_pins = compute.block_pins = {6, 10.5, Vec3i{20, 20, 20}, 6, std::nullopt};
  const auto answers = [&](const Machine& machine, int columns) {
    Mobility mobility(machine, {system.box}, system.positions, {}, compute, {5, 5, {}},
                      [](const std::string&) {});
    return std::pair(mobility.apply(normal_vectors(std::size_t{200} * columns, 1)),
                     mobility.noise(columns, {3}));
  };
  const Machine three = machine_with_cards(3);
  for (const int columns : {1, 2, 7}) {
    EXPECT_EQ(answers(three, columns), answers(machine_with_cards(1), columns)) << columns;
  }
  for (const auto& helper : three.further_accelerators) EXPECT_GT(helper->memory().peak(), 0);
}

TEST(EnergyMeter, GivesJoulesOnlyForACardAndOnlyAfterASecond) {
  Machine machine = machine_with_cards(1);
  const EnergyMeter without_counter(machine, Placement::kGpu);
  double joules = 500;
  machine.gpu_joules = [&] { return std::optional(joules); };
  const EnergyMeter on_cpu(machine, Placement::kCpu);
  const EnergyMeter meter(machine, Placement::kHybrid);
  joules = 800;
  EXPECT_FALSE(meter.joules_per(100));
  while (meter.needs_longer()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(meter.joules_per(100), 3);
  EXPECT_FALSE(on_cpu.joules_per(100));
  EXPECT_FALSE(without_counter.joules_per(100));
}

}  // namespace
}  // namespace perrin
