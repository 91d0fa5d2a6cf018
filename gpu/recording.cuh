#pragma once

#include <memory>

#include "core/device/device.hpp"
#include "gpu/stream.cuh"

namespace perrin::gpu {

/// Captures a window as a CUDA graph, with each stream as a branch. See Device::record.
std::unique_ptr<Recording> record(Context& context, std::uint64_t first_step, int steps,
                                  const QueueWindow& queue);

/// A source whose columns advance with the replayed steps, since a graph's arguments are fixed.
struct Noise {
  NormalSource source;
  const Replay* replay;

  __device__ NormalSource now() const {
    NormalSource later = source;
    if (replay != nullptr) later.first_column += replay->steps;
    return later;
  }
};

}  // namespace perrin::gpu
