#include "cpu/normals.hpp"

#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/normals.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Turns (uniform, angle) into two normals, in place.
template <class Real>
void box_muller(Real* first, Real* second, int count) {
  const hn::CappedTag<Real, 16> d;
  for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(d))) {
    const auto radius =
        hn::Sqrt(hn::Abs(hn::Mul(hn::Set(d, 2), hn::Log(d, hn::Load(d, first + i)))));
    const auto angle = hn::Load(d, second + i);
    hn::Store(hn::Mul(radius, hn::Cos(d, angle)), d, first + i);
    hn::Store(hn::Mul(radius, hn::Sin(d, angle)), d, second + i);
  }
}

template <class Real>
__attribute__((flatten)) void fill(NormalSource source, const std::uint32_t* __restrict ids,
                                   int count, NormalBatch<Real>* __restrict batch) {
  for (int i = 0; i < count; ++i) {
    const Quartet<Real> polar = source.polar<Real>(ids[i]);
    batch->a[i] = polar.a;
    batch->b[i] = polar.b;
    batch->c[i] = polar.c;
    batch->d[i] = polar.d;
  }
  for (int i = count; i % 16 != 0; ++i) batch->a[i] = batch->b[i] = batch->c[i] = batch->d[i] = 1;
  box_muller(batch->a, batch->b, count);
  box_muller(batch->c, batch->d, count);
}

auto fillers() { return std::tuple(&fill<float>, &fill<double>); }

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perrin::cpu {

HWY_EXPORT(fillers);

template <class Real>
void NormalBatch<Real>::draw(const NormalSource& source, std::span<const std::uint32_t> ids) {
  const int count = static_cast<int>(ids.size());
  if (source.supplied == nullptr) {
    const auto fill = std::get<sizeof(Real) / 8>(HWY_DYNAMIC_DISPATCH(fillers)());
    fill(source, ids.data(), count, this);
    return;
  }
  for (int i = 0; i < count; ++i) {
    const Quartet<Real> z = source.draw<Real>(ids[i]);
    std::tie(a[i], b[i], c[i], d[i]) = std::tie(z.a, z.b, z.c, z.d);
  }
}

template struct NormalBatch<float>;
template struct NormalBatch<double>;

}  // namespace perrin::cpu
#endif
