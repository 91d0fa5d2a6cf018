#include "cpu/contact_kernel.hpp"

#include <algorithm>
#include <bit>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/contact_kernel.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Sum>
HWY_NOINLINE void add_nearest_contact(const ForceLaw& law, std::size_t i, std::size_t j,
                                      const Vec3d* positions, Sum& sum) {
  law.add_nearest_contact(i, j, positions, sum);
}

// Few of the particles around touch. A test in single precision, on a run of cells at once, leaves
// only those to the law.
template <class Sum>
Sum add_up(const ForceLaw& law, const SortedSites& sorted, int first, int last,
           const Vec3d* positions, Vec3d* forces) {
  constexpr bool kPushes = !std::is_same_v<Sum, Tally>;
  const hn::CappedTag<float, kFractionPadding> d;
  const hn::RebindToSigned<decltype(d)> di;
  const hn::RebindToUnsigned<decltype(d)> du;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const Basis<float> steps = law.lattice.scaled(Site<float>::kUnit).as<float>();
  const double range = law.rough_range();
  const auto range_squared = hn::Set(d, static_cast<float>(range * range));
  const Vec3i cells = law.grid.cells;
  const auto around = [](int cell, int count) {
    return std::array{cell > 0 ? cell - 1 : count - 1, cell, cell + 1 < count ? cell + 1 : 0};
  };

  Sum total{};
  for (int self = first; self < last; ++self) {
    Sum sum{};  // a total of short sums rounds less than one long one
    const Site<float> site = sorted.sites[self];
    if constexpr (kPushes) __builtin_prefetch(forces + site.id, 1);
    law.add_external(site.id, positions, sum);
    const auto in_range = [&](int begin) HWY_ATTR {
      const auto way = [&](int axis, std::uint32_t from) HWY_ATTR {
        const auto to = hn::LoadU(du, sorted.fractions[axis] + begin);
        return hn::ConvertTo(d, hn::BitCast(di, hn::Sub(to, hn::Set(du, from))));
      };
      const auto a = way(0, site.x);
      const auto b = way(1, site.y);
      const auto c = way(2, site.z);
      const auto square = [&](int axis) HWY_ATTR {
        const auto length = hn::MulAdd(
            a, hn::Set(d, steps.a[axis]),
            hn::MulAdd(b, hn::Set(d, steps.b[axis]), hn::Mul(c, hn::Set(d, steps.c[axis]))));
        return hn::Mul(length, length);
      };
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::Lt(hn::Add(square(0), hn::Add(square(1), square(2))), range_squared),
                        reinterpret_cast<std::uint8_t*>(&bits));
      return static_cast<unsigned>(bits);
    };
    const Vec3i cell = site.cell(cells);
    const auto visit_layers = [&](int low, int high) HWY_ATTR {
      for (const int x : around(cell.x, cells.x)) {
        for (const int y : around(cell.y, cells.y)) {
          const int* column = sorted.starts + law.grid.index({x, y, 0});
          int begin = column[low];
          const int end = column[high + 1];
          // An empty run takes one pass like most others, which is predictable.
          do {
            unsigned bits = in_range(begin) & ((1U << std::min(end - begin, lanes)) - 1);
            for (; bits != 0; bits &= bits - 1) {
              const int other = begin + std::countr_zero(bits);
              if (other == self) continue;
              add_nearest_contact(law, site.id, sorted.sites[other].id, positions, sum);
            }
            begin += lanes;
          } while (begin < end);
        }
      }
    };
    visit_layers(std::max(cell.z - 1, 0), std::min(cell.z + 1, cells.z - 1));
    if (cell.z == 0 || cell.z == cells.z - 1) {
      visit_layers(cells.z - 1 - cell.z, cells.z - 1 - cell.z);
    }
    if constexpr (kPushes) {
      forces[site.id] = sum.force;
    } else {
      total += sum;
    }
  }
  return total;
}

void push(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
          const Vec3d* positions, Vec3d* forces) {
  add_up<Push<true>>(law, sorted, begin, end, positions, forces);
}

Tally tally(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
            const Vec3d* positions) {
  return add_up<Tally>(law, sorted, begin, end, positions, nullptr);
}

ContactKernels contact_kernels() { return {push, tally}; }

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perrin::cpu {

HWY_EXPORT(contact_kernels);

ContactKernels ContactKernels::best() { return HWY_DYNAMIC_DISPATCH(contact_kernels)(); }

}  // namespace perrin::cpu
#endif
