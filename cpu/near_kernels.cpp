#include "cpu/near_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <tuple>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/near_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMostLanes = 16;

/// Offsets from some origin, and the sorted index of the particle at each.
template <class Real>
struct Offsets {
  std::vector<Real> x, y, z;
  std::vector<int> index;
  int count = 0;

  /// Leaves a whole SIMD vector to spare.
  void make_room(int more) {
    const std::size_t needed = count + more + kMostLanes;
    if (needed <= x.size()) return;
    for (auto* axis : {&x, &y, &z}) axis->resize(2 * needed);
    index.resize(2 * needed);
  }
};

template <class Real>
HWY_INLINE void shift_coordinates(const double* __restrict from, double shift,
                                  Real* __restrict to) {
#pragma omp simd
  for (int lane = 0; lane < kCoordinatePadding; ++lane) {
    to[lane] = static_cast<Real>(from[lane] + shift);
  }
}

/// Collects all that may be near particle `first` and the rest of its cell, and returns that
/// particle's place among them. Offsets are taken from it in double, so single precision loses
/// nothing in a large box.
template <class Real>
int collect_candidates(const SortedParticles<Real>& particles, Vec3i cell, int first,
                       Offsets<Real>& found) {
  const auto [xs, ys, zs] = particles.coordinates;
  const Vec3d origin{xs[first], ys[first], zs[first]};
  int own_place = 0;
  found.count = 0;
  particles.grid.for_each_run(cell, particles.starts, [&](int begin, int end, Vec3i image) {
    found.make_room(end - begin);
    Vec3d shift = -1.0 * origin;
    if (image != Vec3i{0, 0, 0}) {
      shift += particles.lattice.combine(image.as<double>());
    } else if (begin <= first && first < end) {
      own_place = found.count + first - begin;
    }
    // Whole vectors run past the end, but most runs then take one pass, which is predictable.
    int out = found.count;
    do {
      shift_coordinates(particles.coordinates[0] + begin, shift.x, &found.x[out]);
      shift_coordinates(particles.coordinates[1] + begin, shift.y, &found.y[out]);
      shift_coordinates(particles.coordinates[2] + begin, shift.z, &found.z[out]);
      std::iota(&found.index[out], &found.index[out] + kCoordinatePadding, begin);
      found.count = out + std::min(end - begin, kCoordinatePadding);
      out += kCoordinatePadding;
    } while ((begin += kCoordinatePadding) < end);
  });
  std::fill_n(&found.x[found.count], kMostLanes, Real(1e18));
  return own_place;
}

/// For each byte, the places of its set bits. Highway's own Compress rebuilds such a table at every
/// call under GCC 12, which makes the search ten times slower.
constexpr auto kSetBits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) table[byte][found++] = static_cast<std::uint8_t>(bit);
    }
  }
  return table;
}();

/// Adds the candidates that are in range of the one at place `self`.
template <class Real>
void keep_within(const Offsets<Real>& candidates, int self, Real range_squared,
                 Offsets<Real>& pairs) {
  const hn::CappedTag<Real, kMostLanes> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  pairs.make_room(candidates.count);
  const Real* __restrict xs = candidates.x.data();
  const Real* __restrict ys = candidates.y.data();
  const Real* __restrict zs = candidates.z.data();
  int* __restrict kept = &pairs.index[pairs.count];
  const Vec3<Real> centre{xs[self], ys[self], zs[self]};
  const unsigned own_bit = 1U << (self % lanes % 8);
  int count = 0;
  for (int j = 0, end = candidates.count; j < end; j += lanes) {
    const auto x = hn::Sub(hn::LoadU(d, xs + j), hn::Set(d, centre.x));
    const auto y = hn::Sub(hn::LoadU(d, ys + j), hn::Set(d, centre.y));
    const auto z = hn::Sub(hn::LoadU(d, zs + j), hn::Set(d, centre.z));
    const auto r_squared = hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z)));
    std::array<std::uint8_t, 8> near{};
    hn::StoreMaskBits(d, hn::Lt(r_squared, hn::Set(d, range_squared)), near.data());
    for (int first = 0; first < lanes; first += 8) {
      const hn::CappedTag<int, 8> di;
      const hn::Rebind<std::uint8_t, decltype(di)> d8;
      const bool has_self = self - self % std::min(lanes, 8) == j + first;
      const unsigned byte = near[first / 8] & ~(has_self ? own_bit : 0U);
      const auto places = hn::PromoteTo(di, hn::LoadU(d8, kSetBits[byte].data()));
      hn::StoreU(hn::Add(places, hn::Set(di, j + first)), di, kept + count);
      count += std::popcount(byte);
    }
  }

  Real* __restrict dx = &pairs.x[pairs.count];
  Real* __restrict dy = &pairs.y[pairs.count];
  Real* __restrict dz = &pairs.z[pairs.count];
  const int* __restrict index = candidates.index.data();
  for (int n = 0; n < count; ++n) {
    const int j = kept[n];
    dx[n] = xs[j] - centre.x;
    dy[n] = ys[j] - centre.y;
    dz[n] = zs[j] - centre.z;
    kept[n] = index[j];
  }
  pairs.count += count;
}

template <class Real>
void evaluate_blocks(const RpyPair<Real> pair, const Offsets<Real>& pairs,
                     Real* __restrict diagonal, Real* __restrict off_diagonal) {
  const Real* __restrict xs = pairs.x.data();
  const Real* __restrict ys = pairs.y.data();
  const Real* __restrict zs = pairs.z.data();
  for (std::ptrdiff_t n = 0, count = pairs.count; n < count; ++n) {
    const Real x = xs[n];
    const Real y = ys[n];
    const Real z = zs[n];
    const auto [isotropic, axial] = pair(x * x + y * y + z * z);
    diagonal[3 * n] = isotropic + axial * x * x;
    diagonal[3 * n + 1] = isotropic + axial * y * y;
    diagonal[3 * n + 2] = isotropic + axial * z * z;
    off_diagonal[3 * n] = axial * x * y;
    off_diagonal[3 * n + 1] = axial * y * z;
    off_diagonal[3 * n + 2] = axial * z * x;
  }
}

/// Long rows keep their order, and with it the prefetcher's help.
template <class Real>
void order_by_length(PairChunk<Real>& chunk) {
  constexpr int kLongRow = 12;
  const auto length = [&](int row) {
    return std::min(chunk.row_start[row + 1] - chunk.row_start[row], kLongRow);
  };
  std::array<int, kLongRow + 1> next{};
  for (int row = 0; row < kRowsPerChunk; ++row) ++next[length(row)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  for (int row = 0; row < kRowsPerChunk; ++row) {
    chunk.by_length[next[length(row)]++] = static_cast<std::uint8_t>(row);
  }
}

template <class Real>
void build(const SortedParticles<Real>& particles, const RpyPair<Real>& pair, int first_row,
           PairChunk<Real>& chunk) {
  thread_local Offsets<Real> thread_candidates;
  thread_local Offsets<Real> thread_pairs;
  Offsets<Real>& candidates = thread_candidates;
  Offsets<Real>& pairs = thread_pairs;
  pairs.count = 0;
  for (int i = first_row, cell_end = 0, self = 0; i < first_row + kRowsPerChunk; ++i, ++self) {
    if (i < particles.count) {
      if (i >= cell_end) {
        const Vec3i cell = particles.sites[i].cell(particles.grid.cells);
        cell_end = particles.starts[particles.grid.index(cell) + 1];
        self = collect_candidates(particles, cell, i, candidates);
      }
      keep_within(candidates, self, pair.cutoff_squared, pairs);
    }
    chunk.row_start[i - first_row + 1] = pairs.count;
  }
  chunk.first_row = first_row;
  chunk.self_term = pair(0).isotropic;
  order_by_length(chunk);

  const std::size_t count = pairs.count;
  if (chunk.off_diagonal.size() <= count) {
    const std::size_t room = count + count / 8 + 1;
    chunk.partner.reserve(room);
    chunk.diagonal.reserve(room);
    chunk.off_diagonal.reserve(room);
  }
  std::copy_n(pairs.index.begin(), count, chunk.partner.data());
  evaluate_blocks(pair, pairs, &chunk.diagonal[0].x, &chunk.off_diagonal[0].x);
  chunk.diagonal[count] = chunk.off_diagonal[count] = {};  // read by the fourth lane below
}

/// One column: the three components fill a four-lane vector, and the fourth lane is ignored. With
/// the blocks stored by diagonals, a pair takes one shuffle and three multiply-adds.
template <class Real>
void multiply_one(const PairChunk<Real>& chunk, const Real* in, Real* out) {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef Real Lanes __attribute__((vector_size(4 * sizeof(Real))));
  const int* partner = chunk.partner.data();
  const Vec3<Real>* diagonals = chunk.diagonal.data();
  const Vec3<Real>* off_diagonals = chunk.off_diagonal.data();
  for (const std::ptrdiff_t row : chunk.by_length) {
    Lanes straight;
    std::memcpy(&straight, in + 3 * (chunk.first_row + row), sizeof straight);
    straight *= chunk.self_term;
    Lanes above{};
    Lanes below{};
    for (int n = chunk.row_start[row], end = chunk.row_start[row + 1]; n < end; ++n) {
      Lanes f;
      Lanes diagonal;
      Lanes off_diagonal;
      std::memcpy(&f, in + std::ptrdiff_t{3} * partner[n], sizeof f);
      std::memcpy(&diagonal, diagonals + n, sizeof f);
      std::memcpy(&off_diagonal, off_diagonals + n, sizeof f);
      straight += diagonal * f;
      above += off_diagonal * __builtin_shufflevector(f, f, 1, 2, 0, 3);
      below += off_diagonal * f;
    }
    const Lanes sum = straight + above + __builtin_shufflevector(below, below, 2, 0, 1, 3);
    std::memcpy(out + 3 * row, &sum, 3 * sizeof(Real));
  }
}

/// Many columns: they fill the lanes, and a pair's six numbers are loaded once for all of them.
template <class Real, int Width>
void multiply_group(const PairChunk<Real>& chunk, const Real* in, Real* out) {
  const hn::CappedTag<Real, Width> d;
  const int* partner = chunk.partner.data();
  const Vec3<Real>* diagonals = chunk.diagonal.data();
  const Vec3<Real>* off_diagonals = chunk.off_diagonal.data();
  for (int row = 0; row < kRowsPerChunk; ++row, out += std::ptrdiff_t{3} * Width) {
    for (std::size_t lane = 0; lane < Width; lane += hn::Lanes(d)) {
      const Real* own = in + std::ptrdiff_t{3} * Width * (chunk.first_row + row) + lane;
      auto ux = hn::Set(d, chunk.self_term) * hn::Load(d, own);
      auto uy = hn::Set(d, chunk.self_term) * hn::Load(d, own + Width);
      auto uz = hn::Set(d, chunk.self_term) * hn::Load(d, own + Width + Width);
      for (int n = chunk.row_start[row]; n < chunk.row_start[row + 1]; ++n) {
        const Real* f = in + std::ptrdiff_t{3} * Width * partner[n] + lane;
        const auto fx = hn::Load(d, f);
        const auto fy = hn::Load(d, f + Width);
        const auto fz = hn::Load(d, f + Width + Width);
        const auto xy = hn::Set(d, off_diagonals[n].x);
        const auto yz = hn::Set(d, off_diagonals[n].y);
        const auto zx = hn::Set(d, off_diagonals[n].z);
        // Only the last addition waits for the pair before.
        ux = hn::Add(ux, hn::MulAdd(hn::Set(d, diagonals[n].x), fx, hn::MulAdd(xy, fy, zx * fz)));
        uy = hn::Add(uy, hn::MulAdd(hn::Set(d, diagonals[n].y), fy, hn::MulAdd(yz, fz, xy * fx)));
        uz = hn::Add(uz, hn::MulAdd(hn::Set(d, diagonals[n].z), fz, hn::MulAdd(zx, fx, yz * fy)));
      }
      hn::Store(ux, d, out + lane);
      hn::Store(uy, d, out + lane + Width);
      hn::Store(uz, d, out + lane + Width + Width);
    }
  }
}

template <class Real>
void multiply(const PairChunk<Real>& chunk, int width, const Real* in, Real* out) {
  if (width == 1) {
    multiply_one(chunk, in, out);
  } else if (width == kWidestGroup) {
    multiply_group<Real, kWidestGroup>(chunk, in, out);
  } else {
    multiply_group<Real, kWidestGroup / 2>(chunk, in, out);
  }
}

template <class Real>
PerColumn<Real> dot_columns(const Real* x, const Real* y, std::size_t count) {
  const hn::CappedTag<Real, kWidestGroup> d;
  PerColumn<Real> sums{};
  for (std::size_t lane = 0; lane < kWidestGroup; lane += hn::Lanes(d)) {
    auto sum = hn::Zero(d);
    for (std::size_t i = lane; i < count; i += kWidestGroup) {
      sum = hn::MulAdd(hn::Load(d, x + i), hn::Load(d, y + i), sum);
    }
    hn::StoreU(sum, d, &sums[lane]);
  }
  return sums;
}

template <class Real>
void combine(const PerColumn<Real>& a, const Real* x, const PerColumn<Real>& b, Real* y,
             std::size_t count) {
  const hn::CappedTag<Real, kWidestGroup> d;
  for (std::size_t i = 0; i < count; i += kWidestGroup) {
    for (std::size_t lane = 0; lane < kWidestGroup; lane += hn::Lanes(d)) {
      const auto scaled = hn::Mul(hn::LoadU(d, &b[lane]), hn::Load(d, y + i + lane));
      hn::Store(hn::MulAdd(hn::LoadU(d, &a[lane]), hn::Load(d, x + i + lane), scaled), d,
                y + i + lane);
    }
  }
}

template <class Real>
NearKernels<Real> near_kernels_for() {
  return {&build<Real>, &multiply<Real>, &dot_columns<Real>, &combine<Real>};
}

auto near_kernels() { return std::tuple(near_kernels_for<float>(), near_kernels_for<double>()); }

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perrin::cpu {

HWY_EXPORT(near_kernels);

template <class Real>
NearKernels<Real> NearKernels<Real>::best() {
  return std::get<NearKernels>(HWY_DYNAMIC_DISPATCH(near_kernels)());
}

template struct NearKernels<float>;
template struct NearKernels<double>;

}  // namespace perrin::cpu
#endif
