#pragma once

#include <memory>

namespace perrin {

class Device;

/// The devices that a computation may use.
struct Machine {
  std::shared_ptr<Device> host;
  std::shared_ptr<Device> accelerator;  ///< null where there is none, or none is wanted
};

}  // namespace perrin
