#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/device/machine.hpp"

namespace perrin::gpu {

struct Survey {
  std::vector<CardInfo> cards;
  std::string why_none;  ///< empty if the cards can be used
};

/// Safe to call where there is no driver, no card or no cuFFT.
Survey survey();

/// Opens some of the surveyed cards, with direct copies between them where the hardware has those.
/// A card that is named twice gives two devices. Reproducible ones give the same bits for the
/// same work, and are slower.
std::vector<std::shared_ptr<Device>> make_devices(const std::vector<int>& cards, bool reproducible);

/// What the cards have drawn since their driver was loaded. Empty where NVML cannot tell.
std::optional<double> joules_drawn(const std::vector<int>& cards);

}  // namespace perrin::gpu
