#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace perrin {

class Device;
class RateBook;

/// The devices that a computation may use.
struct Machine {
  std::shared_ptr<Device> host;
  std::shared_ptr<Device> accelerator;  ///< null where there is none, or none is wanted
  std::shared_ptr<RateBook> rates;      ///< how fast they are
};

struct CardInfo {
  std::string name;
  int compute_capability = 0;  ///< 90 for sm_90
  std::size_t memory_bytes = 0;
};

}  // namespace perrin
