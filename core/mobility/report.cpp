#include "core/mobility/report.hpp"

#include "core/device/device.hpp"

namespace perrin {

EngineReport with_memory(EngineReport report, const Machine& machine) {
  report.host_memory_bytes = machine.host->memory().peak();
  if (report.placement != Placement::kCpu) {
    report.gpu_memory_bytes = machine.accelerator->memory().peak();
    report.host_memory_bytes += machine.accelerator->staging().peak();
  }
  return report;
}

}  // namespace perrin
