#include "cpu/direct_matrix.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "cpu/near_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/direct_matrix.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {

template <class Real>
using ByRow = std::array<Real, kRowsPerChunk>;

/// A chunk's rows fill the SIMD lanes, and meet one source at a time.
template <class Real>
struct alignas(64) Targets {
  std::array<ByRow<Real>, 3> high, low;
  ByRow<Real> radius, per_root;
  // Their pairs with the latest source.
  std::array<ByRow<Real>, 3> way;
  ByRow<Real> isotropic, axial;
  int count;
  int lanes;  ///< the count, and copies of the last row to fill a vector

  Targets(const OpenPoints<Real>& all, int first_row)
      : count(std::min(kRowsPerChunk, all.count - first_row)), lanes((count + 7) / 8 * 8) {
    for (int i = 0; i < lanes; ++i) {
      const OpenPoint<Real>& point = all.points[first_row + std::min(i, count - 1)];
      for (int axis = 0; axis < 3; ++axis) {
        high[axis][i] = point.high[axis];
        low[axis][i] = point.low[axis];
      }
      radius[i] = point.radius;
      per_root[i] = point.per_root;
    }
  }

  template <class Pair>
  HWY_INLINE void meet(const OpenPoint<Real> source, const Pair pair) {
    for (int i = 0, end = lanes; i < end; ++i) {
      const OpenPoint<Real> own{{high[0][i], high[1][i], high[2][i]},
                                radius[i],
                                {low[0][i], low[1][i], low[2][i]},
                                per_root[i]};
      const Vec3<Real> d = own.way_to(source);
      const PairTensor<Real> tensor = pair(own, source, dot(d, d));
      way[0][i] = d.x;
      way[1][i] = d.y;
      way[2][i] = d.z;
      isotropic[i] = tensor.isotropic;
      axial[i] = tensor.axial;
    }
  }
};

/// Sources whose terms are added among themselves first, which keeps single precision's rounding
/// low.
constexpr int kSourcesPerSum = 256;

template <class Real>
void multiply_directly(const OpenPoints<Real>& all, int first_row, int width, const Real* in,
                       Real* out) {
  Targets<Real> rows(all, first_row);
  alignas(64) std::array<std::array<ByRow<Real>, 3>, kWidestGroup> sums;
  std::fill_n(out, 3 * width * kRowsPerChunk, Real(0));
  for (int first = 0; first < all.count; first += kSourcesPerSum) {
    std::fill_n(sums.begin(), width, std::array<ByRow<Real>, 3>{});
    for (std::ptrdiff_t j = first; j < std::min(all.count, first + kSourcesPerSum); ++j) {
      rows.meet(all.points[j],
                [](const OpenPoint<Real>& own, const OpenPoint<Real>& source, Real r_squared)
                    HWY_ATTR { return own.mobility_with(source, r_squared); });
      for (int c = 0; c < width; ++c) {
        const Real* source = in + 3 * j * width + c;
        const Vec3<Real> f{source[0], source[width], source[width + width]};
        for (int i = 0, end = rows.lanes; i < end; ++i) {
          const Vec3<Real> u = PairTensor<Real>{rows.isotropic[i], rows.axial[i]}.times(
              {rows.way[0][i], rows.way[1][i], rows.way[2][i]}, f);
          sums[c][0][i] += u.x;
          sums[c][1][i] += u.y;
          sums[c][2][i] += u.z;
        }
      }
    }
    for (int i = 0; i < 3 * rows.count; ++i) {
      for (int c = 0; c < width; ++c) out[i * width + c] += sums[c][i % 3][i / 3];
    }
  }
}

template <class Real, bool Screened>
void sum_charges(const OpenPoints<Real>& all, int first_row, const Real* in, ScalarRow<Real>* out) {
  Targets<Real> rows(all, first_row);
  std::fill_n(out, rows.count, ScalarRow<Real>{});
  for (int first = 0; first < all.count; first += kSourcesPerSum) {
    alignas(64) std::array<ByRow<Real>, 4> sums{};
    for (int j = first; j < std::min(all.count, first + kSourcesPerSum); ++j) {
      rows.meet(all.points[j], [pair = all.coulomb](const auto&, const auto&, Real r_squared)
                                   HWY_ATTR { return pair.template at<Screened>(r_squared); });
      const Real charge = in[j];
      for (int i = 0, end = rows.lanes; i < end; ++i) {
        for (int axis = 0; axis < 3; ++axis)
          sums[axis][i] -= charge * rows.axial[i] * rows.way[axis][i];
        sums[3][i] += charge * rows.isotropic[i];
      }
    }
    for (int i = 0; i < rows.count; ++i) {
      out[i].field += {sums[0][i], sums[1][i], sums[2][i]};
      out[i].potential += sums[3][i];
    }
  }
}

template <class Real>
void multiply_charges(const OpenPoints<Real>& all, int first_row, const Real* in,
                      ScalarRow<Real>* out) {
  (all.coulomb.screening > 0 ? sum_charges<Real, true> : sum_charges<Real, false>)(all, first_row,
                                                                                   in, out);
}

auto direct_kernels() {
  return std::tuple(DirectKernels<float>{&multiply_directly<float>, &multiply_charges<float>},
                    DirectKernels<double>{&multiply_directly<double>, &multiply_charges<double>});
}

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perrin::cpu {

HWY_EXPORT(direct_kernels);

template <class Real>
DirectKernels<Real> DirectKernels<Real>::best() {
  return std::get<DirectKernels>(HWY_DYNAMIC_DISPATCH(direct_kernels)());
}

template struct DirectKernels<float>;
template struct DirectKernels<double>;

}  // namespace perrin::cpu
#endif
