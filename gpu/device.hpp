#pragma once

#include <memory>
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

/// Opens one of the surveyed cards, and makes it the calling thread's current one.
std::shared_ptr<Device> make_device(int card);

}  // namespace perrin::gpu
