#include "core/device/memory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace perrin {

void* Memory::allocate(std::size_t bytes) {
  const std::scoped_lock lock(account_);
  const bool capped = in_use_ + bytes > cap_;
  void* data = capped ? nullptr : obtain(bytes);
  if (data == nullptr) {
    throw OutOfMemory(
        this, fmt::format("out of memory: {:.1f} MiB more were needed with {:.1f} MiB in use; {}",
                          static_cast<double>(bytes) / kMebibyte,
                          static_cast<double>(in_use_) / kMebibyte,
                          capped ? "raise compute.memory"
                                 : "set compute.memory to what is free, or use fewer particles or "
                                   "a shorter window"));
  }
  in_use_ += bytes;
  peak_ = std::max(peak_, in_use_);
  return data;
}

void Memory::release(void* data, std::size_t bytes) noexcept {
  const std::scoped_lock lock(account_);
  give_back(data);
  in_use_ -= bytes;
}

std::size_t Memory::capacity() const { return std::min(cap_, in_use_ + obtainable()); }

std::size_t installed_host_memory() {
  static const auto bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

}  // namespace perrin
