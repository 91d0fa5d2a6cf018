#include <cuda_runtime.h>
#include <dlfcn.h>

#include <set>

#include "gpu/device.hpp"

namespace perrin::gpu {
namespace {

/// The three calls of NVML that are needed, all of which only read. It comes with the driver, and
/// its header does not come with every toolkit. Each returns 0 for success.
struct Nvml {
  int (*find)(const char* bus_id, void** handle) = nullptr;
  int (*millijoules)(void* handle, unsigned long long* total) = nullptr;

  Nvml() {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == nullptr) return;
    const auto start = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
    if (start == nullptr || start() != 0) return;
    find = reinterpret_cast<decltype(find)>(dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2"));
    millijoules = reinterpret_cast<decltype(millijoules)>(
        dlsym(library, "nvmlDeviceGetTotalEnergyConsumption"));
  }
};

}  // namespace

std::optional<double> joules_drawn(const std::vector<int>& cards) {
  static const Nvml nvml;
  if (nvml.find == nullptr || nvml.millijoules == nullptr) return std::nullopt;
  double joules = 0;
  // NVML numbers the cards in its own way, so they are found by their place on the bus.
  for (const int card : std::set(cards.begin(), cards.end())) {
    char bus_id[32];
    void* handle = nullptr;
    unsigned long long total = 0;
    if (cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, card) != cudaSuccess ||
        nvml.find(bus_id, &handle) != 0 || nvml.millijoules(handle, &total) != 0) {
      return std::nullopt;
    }
    joules += static_cast<double>(total) / 1e3;
  }
  return joules;
}

}  // namespace perrin::gpu
