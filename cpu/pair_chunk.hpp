#pragma once

#include <array>
#include <cstdint>

#include "core/device/memory.hpp"

namespace perrin::cpu {

inline constexpr int kRowsPerChunk = 128;

template <class Real>
struct ScalarRow {
  Vec3<Real> field;
  Real potential;
};

/// Some consecutive rows of the near matrix, as symmetric 3 x 3 blocks. A scalar kernel keeps a
/// pair's field in `diagonal`. Its `off_diagonal` starts with the potential, and the field over r.
template <class Real>
struct PairChunk {
  explicit PairChunk(Memory& memory) : partner(memory), diagonal(memory), off_diagonal(memory) {}

  int first_row = 0;
  Real self_term = 0;  ///< of every row; a mixture stores its own with the pairs
  std::array<int, kRowsPerChunk + 1> row_start{};
  /// The rows, shortest first, so that the processor can predict where each one ends.
  std::array<std::uint8_t, kRowsPerChunk> by_length{};
  Buffer<int> partner;
  Buffer<Vec3<Real>> diagonal;      ///< xx, yy, zz
  Buffer<Vec3<Real>> off_diagonal;  ///< xy, yz, zx
};

}  // namespace perrin::cpu
