#include "cpu/near_kernels.hpp"

#include <cstring>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/near_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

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
  return {&multiply<Real>, &dot_columns<Real>, &combine<Real>};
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
