#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/device/machine.hpp"
#include "core/errors.hpp"
#include "core/settings.hpp"

namespace perrin {

/// Where a contract test runs. With kTwoCpus a second CPU device stands in for the card, so that
/// the two-device schedule is tested where there is none. kThreeGpus names one card three
/// times.
enum class Stand { kCpu, kTwoCpus, kHybrid, kGpu, kThreeGpus };

/// One CPU device, or two, with made-up rates, so that plans do not depend on any clock.
Machine synthetic_machine(bool second_device = false);

/// Collects notes for a test to read.
struct Notes {
  std::string text;

  Notify notifier() {
    return [this](const std::string& line) { text += line + '\n'; };
  }
};

/// A test that every placement must pass. It is skipped, with the reason, where it has no card.
class OnEveryStand : public testing::TestWithParam<Stand> {
 protected:
  void SetUp() override;

  Machine machine;
  ComputeSettings compute;
  Notes notes;
};

std::string stand_name(const testing::TestParamInfo<Stand>& info);

#define PERRIN_ON_EVERY_STAND(Suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                      \
                           testing::Values(Stand::kCpu, Stand::kTwoCpus, Stand::kHybrid, \
                                           Stand::kGpu, Stand::kThreeGpus),              \
                           stand_name)

}  // namespace perrin
