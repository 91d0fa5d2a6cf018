#include <algorithm>

#include "gpu/memory.cuh"
#include "gpu/stream.cuh"

namespace perrin::gpu {
namespace {

/// Running out of memory is for the caller to report; anything else is a fault.
void* allocated(cudaError_t status, void* const& data) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  return data;
}

}  // namespace

void* CardMemory::obtain(std::size_t bytes) {
  check(cudaSetDevice(card_));
  void* data = nullptr;
  return allocated(cudaMalloc(&data, bytes), data);
}

// cudaFree waits for the work that may still use the memory.
void CardMemory::give_back(void* data) noexcept {
  const auto lock = exclude_captures();
  cudaSetDevice(card_);
  cudaFree(data);
}

std::size_t CardMemory::obtainable() const {
  check(cudaSetDevice(card_));
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

void* PinnedMemory::obtain(std::size_t bytes) {
  const auto fitting = std::ranges::find(spare_, bytes, [&](void* spare) { return sizes_[spare]; });
  void* data = nullptr;
  if (fitting != spare_.end()) {
    data = *fitting;
    spare_.erase(fitting);
    spare_bytes_ -= bytes;
    return data;
  }
  keep_at_most(peak());
  check(cudaSetDevice(card_));
  if (allocated(cudaMallocHost(&data, bytes), data) == nullptr) return nullptr;
  sizes_[data] = bytes;
  return data;
}

void PinnedMemory::give_back(void* data) noexcept {
  const auto lock = exclude_captures();
  cudaSetDevice(card_);
  cudaDeviceSynchronize();  // a copy may still be using it
  spare_.push_back(data);
  spare_bytes_ += sizes_[data];
}

void PinnedMemory::keep_at_most(std::size_t bytes) {
  const auto lock = exclude_captures();
  for (; spare_bytes_ > bytes; spare_.pop_front()) {
    spare_bytes_ -= sizes_.extract(spare_.front()).mapped();
    cudaFreeHost(spare_.front());
  }
}

}  // namespace perrin::gpu
