#pragma once

#include "core/balance/calibration.hpp"

namespace perrin {

/// The rates of one core of a 2 GHz Xeon, shared among the threads, and of an H100. They time
/// nothing, so every run gets the same plans from them.
class BuiltInRates final : public RateBook {
 public:
  BuiltInRates(const Device& host, int threads) : host_(host), threads_(threads) {}

  StageTable rates(Halves halves, Precision precision) override;
  void time_transforms(Device& /*device*/, Vec3i /*mesh*/, Precision /*precision*/) override {}

 private:
  const Device& host_;
  int threads_;
};

}  // namespace perrin
