#pragma once

#include <memory>
#include <string>

#include "core/device/machine.hpp"

namespace perrin::cpu {

/// The host's cores, as many as `set_threads` allows.
std::shared_ptr<Device> make_device();

void set_threads(int threads);
int threads();
/// The cores that this process may use.
int available_cores();
/// The SIMD instruction set that the inner loops use on this processor.
std::string instruction_set();
/// Ends the calling thread's team. The next work starts a new one.
void dismiss_threads();

}  // namespace perrin::cpu
