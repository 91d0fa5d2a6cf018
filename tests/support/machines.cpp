#include "tests/support/machines.hpp"

#include <array>

#include "app/assemble.hpp"
#include "core/balance/calibration.hpp"
#include "cpu/device.hpp"

namespace perrin {
namespace {

/// Roughly a small CPU's.
class SyntheticRates final : public RateBook {
  StageTable rates(Halves /*halves*/, Precision /*precision*/) override {
    return {{{0, 1e-4, 1e-5, 0},
             {0, 2e-6, 5e-7, 0},
             {0, 1e-5, 3e-6, 0},
             {0, 0, 0, 0},
             {0, 2e-5, 2e-6, 0},
             {0, 2e-6, 2e-7, 1e-6},
             {0, 3e-7, 0, 0},
             {0, 3e-6, 5e-6, 0},
             {0, 2e-6, 2e-7, 1e-6}}};
  }
  void time_transforms(Device& /*device*/, Vec3i /*mesh*/, Precision /*precision*/) override {}
};

}  // namespace

Machine synthetic_machine(bool second_device) {
  return {cpu::make_device(), second_device ? cpu::make_device() : nullptr,
          std::make_shared<SyntheticRates>()};
}

void OnEveryStand::SetUp() {
  const Stand stand = GetParam();
  compute.placement = stand == Stand::kCpu   ? Placement::kCpu
                      : stand >= Stand::kGpu ? Placement::kGpu
                                             : Placement::kHybrid;
  machine = synthetic_machine(stand == Stand::kTwoCpus);
  if (stand == Stand::kCpu || stand == Stand::kTwoCpus) return;
  static const std::string why_no_card = describe_hardware().why_no_card;
  if (!why_no_card.empty()) GTEST_SKIP() << "no GPU: " << why_no_card;
  if (stand == Stand::kThreeGpus) compute.gpus = {0, 0, 0};
  const auto rates = machine.rates;
  machine = assemble_machine(compute, CacheAccess::kReadOnly, notes.notifier());
  machine.rates = rates;
}

std::string stand_name(const testing::TestParamInfo<Stand>& info) {
  return std::array{"Cpu", "TwoCpus", "Hybrid", "Gpu", "ThreeGpus"}[static_cast<int>(info.param)];
}

}  // namespace perrin
