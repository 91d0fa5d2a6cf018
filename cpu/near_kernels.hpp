#pragma once

#include <array>
#include <cstddef>

#include "cpu/pair_chunk.hpp"

namespace perrin::cpu {

/// Vectors are stored as [particle][component][column], with 1, 8 or this many columns.
inline constexpr int kWidestGroup = 16;

/// One value for each column, repeated to fill the array when there are fewer.
template <class Real>
using PerColumn = std::array<Real, kWidestGroup>;

/// The near half's inner loops, for the best instruction set of this processor.
template <class Real>
struct NearKernels {
  /// `in` is a whole vector, and `out` is the chunk's rows of another.
  void (*multiply)(const PairChunk<Real>& chunk, int width, const Real* in, Real* out);
  PerColumn<Real> (*dot)(const Real* x, const Real* y, std::size_t count);
  /// y = a x + b y
  void (*combine)(const PerColumn<Real>& a, const Real* x, const PerColumn<Real>& b, Real* y,
                  std::size_t count);

  static NearKernels best();
};

}  // namespace perrin::cpu
