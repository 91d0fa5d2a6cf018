#pragma once

#include <cstddef>
#include <deque>
#include <map>

#include "core/device/memory.hpp"

namespace perrin::gpu {

class CardMemory final : public Memory {
 public:
  explicit CardMemory(int card) : card_(card) {}

 private:
  void* obtain(std::size_t bytes) override;
  void give_back(void* data) noexcept override;
  std::size_t obtainable() const override;

  int card_;
};

/// Pinning is slow, and the next plan needs the same sizes as the last, so released blocks are
/// kept.
class PinnedMemory final : public Memory {
 public:
  explicit PinnedMemory(int card) : card_(card) {}
  ~PinnedMemory() override { keep_at_most(0); }

 private:
  void* obtain(std::size_t bytes) override;
  void give_back(void* data) noexcept override;
  std::size_t obtainable() const override { return installed_host_memory() - in_use(); }
  void keep_at_most(std::size_t bytes);

  int card_;
  std::map<void*, std::size_t> sizes_;
  std::deque<void*> spare_;  ///< the oldest first
  std::size_t spare_bytes_ = 0;
};

}  // namespace perrin::gpu
