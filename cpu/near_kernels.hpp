#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/device/memory.hpp"
#include "core/kernels/rpy_pair.hpp"
#include "core/math/cell_grid.hpp"
#include "core/math/site.hpp"

namespace perrin::cpu {

inline constexpr int kRowsPerChunk = 128;
/// Vectors are stored as [particle][component][column], with 1, 8 or this many columns.
inline constexpr int kWidestGroup = 16;

/// One value for each column, repeated to fill the array when there are fewer.
template <class Real>
using PerColumn = std::array<Real, kWidestGroup>;

/// Loops over coordinates may read this many past the last.
inline constexpr int kCoordinatePadding = 16;

/// Some consecutive rows of the near matrix, as symmetric 3 x 3 blocks.
template <class Real>
struct PairChunk {
  explicit PairChunk(Memory& memory) : partner(memory), diagonal(memory), off_diagonal(memory) {}

  int first_row = 0;
  Real self_term = 0;  ///< the same for every row, and so not stored with the pairs
  std::array<int, kRowsPerChunk + 1> row_start{};
  /// The rows, shortest first, so that the processor can predict where each one ends.
  std::array<std::uint8_t, kRowsPerChunk> by_length{};
  Buffer<int> partner;
  Buffer<Vec3<Real>> diagonal;      ///< xx, yy, zz
  Buffer<Vec3<Real>> off_diagonal;  ///< xy, yz, zx
};

/// Particles sorted into cells, with their coordinates inside the box.
template <class Real>
struct SortedParticles {
  int count;
  CellGrid grid;
  Basis<double> lattice;
  const Site<Real>* sites;
  const int* starts;
  std::array<const double*, 3> coordinates;
};

/// The near half's inner loops, for the best instruction set of this processor.
template <class Real>
struct NearKernels {
  void (*build)(const SortedParticles<Real>& particles, const RpyPair<Real>& pair, int first_row,
                PairChunk<Real>& chunk);
  /// `in` is a whole vector, and `out` is the chunk's rows of another.
  void (*multiply)(const PairChunk<Real>& chunk, int width, const Real* in, Real* out);
  PerColumn<Real> (*dot)(const Real* x, const Real* y, std::size_t count);
  /// y = a x + b y
  void (*combine)(const PerColumn<Real>& a, const Real* x, const PerColumn<Real>& b, Real* y,
                  std::size_t count);

  static NearKernels best();
};

}  // namespace perrin::cpu
