#include "core/balance/built_in_rates.hpp"

namespace perrin {
namespace {

constexpr StageTable kOfCore{{{0, 2.5e-4, 2.1e-5, 0},
                              {0, 3.9e-6, 9.7e-7, 0},
                              {0, 2.3e-5, 8.4e-6, 0},
                              {0, 0, 0, 0},
                              {0, 6.8e-5, 2.9e-6, 0},
                              {0, 7.0e-6, 0, 1.9e-6},
                              {0, 1.2e-6, 0, 0},
                              {0, 4.3e-6, 3.0e-6, 0},
                              {0, 3.4e-6, 2.5e-7, 1.5e-6}}};

/// The first load of each stage is its launches.
constexpr StageTable kOfCard{{{0.02, 1.3e-7, 1.3e-8, 0},
                              {0.005, 3.7e-9, 1.9e-9, 0},
                              {0.005, 4e-8, 4e-8, 0},
                              {0, 0, 0, 0},
                              {0.02, 8.6e-8, 1e-8, 0},
                              {0.01, 0, 1.6e-9, 7e-9},
                              {0.015, 1.2e-9, 0, 0},
                              {0.005, 3e-9, 3e-9, 0},
                              {0.005, 0, 1.3e-9, 5.5e-9}}};

}  // namespace

StageTable BuiltInRates::rates(Halves halves, Precision /*precision*/) {
  StageTable table = kOfCard;
  for (int stage = 0; stage < kStageCount; ++stage) {
    const Device* device = stage < static_cast<int>(Stage::kBinning) ? halves.near : halves.wave;
    if (device != &host_) continue;
    for (int load = 0; load < kLoadsPerStage; ++load)
      table[stage][load] = kOfCore[stage][load] / threads_;
  }
  if (halves.split()) table[static_cast<int>(Stage::kTransfer)] = {0.02, 5e-7, 0, 0};
  return table;
}

}  // namespace perrin
