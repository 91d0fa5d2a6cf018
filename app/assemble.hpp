#pragma once

#include <string>
#include <vector>

#include "app/rate_cache.hpp"
#include "core/device/machine.hpp"
#include "core/errors.hpp"
#include "core/settings.hpp"

namespace perrin {

/// Opens the devices that `compute` allows and sets the number of threads. Without a usable card,
/// `auto` says so and gets the CPU alone; `gpu` and `hybrid` throw SettingError.
Machine assemble_machine(const ComputeSettings& compute, CacheAccess cache, const Notify& notify);

/// The same, in silence, for one of several runs that go on at once. They share `rates`, which are
/// then not fit to keep.
Machine machine_among_others(const ComputeSettings& compute, std::shared_ptr<RateBook> rates);

struct HardwareInfo {
  int threads = 0;
  std::string simd;  ///< the instruction set that run-time dispatch chose
  bool built_with_cuda = false;
  std::vector<CardInfo> cards;
  std::string why_no_card;  ///< empty if a card is usable
};

HardwareInfo describe_hardware();

}  // namespace perrin
