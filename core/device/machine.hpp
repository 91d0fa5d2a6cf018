#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace perrin {

class Device;
class RateBook;

/// Reads the joules drawn since some earlier time; empty if that cannot be done.
using EnergyCounter = std::function<std::optional<double>()>;

/// The devices that a computation may use.
struct Machine {
  std::shared_ptr<Device> host;
  std::shared_ptr<Device> accelerator;  ///< null where there is none, or none is wanted
  std::shared_ptr<RateBook> rates;      ///< how fast they are
  std::vector<std::shared_ptr<Device>> further_accelerators = {};
  EnergyCounter gpu_joules = {};  ///< of all the cards; may be null
};

struct CardInfo {
  std::string name;
  int compute_capability = 0;  ///< 90 for sm_90
  std::size_t memory_bytes = 0;
};

}  // namespace perrin
