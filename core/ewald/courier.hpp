#pragma once

#include <cstddef>

#include "core/device/device.hpp"

namespace perrin {

/// Carries blocks between the device that owns them and the host's near half. The owner does the
/// reordering and rounding: a GPU is far quicker at it, and half as many bytes cross the bus.
class Courier {
 public:
  /// `factors`, if there are any, are those of the RowLayout.
  Courier(Device& host, Device& owner, StageClock& clock, std::span<const double> factors);

  [[nodiscard]] Device& owner() const { return owner_; }
  [[nodiscard]] bool remote() const { return remote_; }
  /// Where the rows that are loaded and stored should live.
  Memory& memory() { return owner_.staging(); }

  /// The positions, in host memory.
  ConstBlock fetch(ConstBlock positions);
  /// The array must last until the next call.
  void set_order(const int* row_of, int particles);

  /// May return before `rows` has been written; `settle` waits for that. Without a scale the block
  /// is taken as it is, with no factors either.
  void load(ConstBlock block, std::optional<double> scale, Precision precision, int width,
            void* rows);
  /// Lets the first `ready` rows of the next `store` set out early.
  void send_ahead(const void* rows, Precision precision, int width, int ready);
  /// May return before `rows` has been read; `settle` waits for that.
  void store(const void* rows, Precision precision, int width, Block block);
  void settle();

 private:
  Device& owner_;
  StageClock& clock_;
  bool remote_;
  int particles_ = 0;
  const int* row_of_ = nullptr;
  std::size_t sent_ = 0;  ///< bytes of the next `store`
  Buffer<double> factors_;
  Buffer<Vec3d> fetched_;
  Buffer<int> owners_row_of_;
  Buffer<std::byte> owners_rows_;
};

}  // namespace perrin
