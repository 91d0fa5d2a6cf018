#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/device/block.hpp"

namespace perrin {

class Memory;

class OutOfMemory : public std::runtime_error {
 public:
  OutOfMemory(const Memory* memory, const std::string& message)
      : std::runtime_error(message), memory_(memory) {}

  /// Which ran out; null if a library's own did.
  [[nodiscard]] const Memory* memory() const { return memory_; }

 private:
  const Memory* memory_;
};

/// One kind of memory, with an account of its use.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  /// Throws OutOfMemory past the cap, or when the device has no more.
  void* allocate(std::size_t bytes);
  void release(void* data, std::size_t bytes) noexcept;

  /// What could be in use at most: the cap, or what the device has.
  [[nodiscard]] std::size_t capacity() const;
  [[nodiscard]] std::size_t in_use() const { return in_use_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }
  void reset_peak() { peak_ = in_use_; }

 protected:
  /// Null if there is not enough.
  virtual void* obtain(std::size_t bytes) = 0;
  virtual void give_back(void* data) noexcept = 0;
  [[nodiscard]] virtual std::size_t obtainable() const = 0;

 private:
  friend class MemoryCap;

  std::mutex account_;
  std::size_t cap_ = static_cast<std::size_t>(-1);
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
};

/// Caps a Memory for as long as it lives.
class MemoryCap {
 public:
  MemoryCap(Memory& memory, std::optional<std::size_t> bytes)
      : memory_(memory), before_(std::exchange(memory.cap_, bytes.value_or(memory.cap_))) {}
  ~MemoryCap() { memory_.cap_ = before_; }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;

 private:
  Memory& memory_;
  std::size_t before_;
};

/// An uninitialised array in some Memory.
template <class T>
class Buffer {
 public:
  explicit Buffer(Memory& memory, std::size_t size = 0) : memory_(&memory) { reserve(size); }
  Buffer(Buffer&& other) noexcept
      : memory_(other.memory_),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer() { clear(); }

  /// Makes room for `size` elements. Growing loses the contents.
  void reserve(std::size_t size) {
    if (size <= size_) return;
    clear();
    data_ = static_cast<T*>(memory_->allocate(size * sizeof(T)));
    size_ = size;
  }

  void clear() noexcept {
    if (data_ != nullptr) memory_->release(data_, size_ * sizeof(T));
    data_ = nullptr;
    size_ = 0;
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  Memory* memory_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Sizes `buffer` for a block and returns the view.
inline Block as_block(Buffer<Vec3d>& buffer, int particles, int columns = 1) {
  buffer.reserve(static_cast<std::size_t>(particles) * columns);
  return {buffer.data(), particles, columns};
}

std::size_t installed_host_memory();

inline constexpr double kMebibyte = 1 << 20;

}  // namespace perrin
