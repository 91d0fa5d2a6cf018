#include "cpu/contact_kernel.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/contact_kernel.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "cpu/store_lanes.hpp"

// A pair takes a long chain of dependent operations. In separate passes over many pairs, with no
// branch to mispredict, the processor overlaps those chains.
HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {

/// The pairs of some consecutive sorted particles, which are its rows.
struct Batch {
  static constexpr int kMostRows = 128;
  static constexpr int kEnoughPairs = 256;  // to stay in the first cache

  int rows = 0;
  std::array<int, kMostRows + 1> row_start{};
  std::vector<int> own;         ///< ids
  std::vector<int> partner;     ///< places in the order, until measure_pairs makes them ids
  std::vector<double> x, y, z;  ///< the way from the partner's nearest image

  HWY_NOINLINE void make_room(std::size_t pairs) {
    for (auto* column : {&own, &partner}) column->resize(2 * pairs);
    for (auto* column : {&x, &y, &z}) column->resize(2 * pairs);
  }
};

/// Few of the particles around are in range. A test in single precision, on a run of cells at once,
/// leaves only those to the law. It begins at `first`, and takes as many rows as fit.
HWY_NOINLINE void find_partners(const ForceLaw& law, const SortedSites& sorted, int first, int last,
                                Batch& batch) {
  const hn::CappedTag<float, kFractionPadding> d;
  const hn::RebindToSigned<decltype(d)> di;
  const hn::RebindToUnsigned<decltype(d)> du;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const Basis<float> steps = law.lattice.scaled(Site<float>::kUnit).as<float>();
  const double range = law.rough_range();
  const auto range_squared = hn::Set(d, static_cast<float>(range * range));
  // Overlaps are so rare that a branch on them is predicted well.
  const bool only_overlaps = law.range <= 2 * law.largest_small;
  const CellGrid grid = law.grid;
  const Vec3i cells = grid.cells;
  const auto fractions = sorted.fractions;
  const int* starts = sorted.starts;
  const auto around = [](int cell, int count) {
    return std::array{cell > 0 ? cell - 1 : count - 1, cell, cell + 1 < count ? cell + 1 : 0};
  };

  int* partner = batch.partner.data();
  int room = static_cast<int>(batch.partner.size());
  int count = 0;
  int self = first;
  for (last = std::min(last, first + Batch::kMostRows); self < last && count < Batch::kEnoughPairs;
       ++self) {
    const Site<float> site = sorted.sites[self];
    const auto in_range = [&](int begin) HWY_ATTR {
      const auto way = [&](int axis, std::uint32_t from) HWY_ATTR {
        const auto to = hn::LoadU(du, fractions[axis] + begin);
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
      return hn::RebindMask(
          di, hn::Lt(hn::Add(square(0), hn::Add(square(1), square(2))), range_squared));
    };
    const Vec3i cell = site.cell(cells);
    const auto visit_layers = [&](int low, int high) HWY_ATTR {
      for (const int x : around(cell.x, cells.x)) {
        for (const int y : around(cell.y, cells.y)) {
          const int* column = starts + grid.index({x, y, 0});
          int begin = column[low];
          const int end = column[high + 1];
          if (const int most = count + end - begin + lanes; HWY_UNLIKELY(most > room)) {
            batch.make_room(most);
            partner = batch.partner.data();
            room = static_cast<int>(batch.partner.size());
          }
          // An empty run takes one pass like most others, which is predictable.
          do {
            const auto others = hn::Add(hn::Set(di, begin), hn::Iota(di, 0));
            const auto valid =
                hn::AndNot(hn::Eq(others, hn::Set(di, self)), hn::Lt(others, hn::Set(di, end)));
            const auto found = hn::And(valid, in_range(begin));
            if (!only_overlaps || !hn::AllFalse(di, found))
              count += store_lanes(di, found, hn::Set(di, begin), partner + count);
            begin += lanes;
          } while (begin < end);
        }
      }
    };
    visit_layers(std::max(cell.z - 1, 0), std::min(cell.z + 1, cells.z - 1));
    if (cell.z == 0 || cell.z == cells.z - 1) {
      visit_layers(cells.z - 1 - cell.z, cells.z - 1 - cell.z);
    }
    batch.row_start[self - first + 1] = count;
    int n = batch.row_start[self - first];
    do {
      hn::StoreU(hn::Set(di, static_cast<int>(site.id)), di, batch.own.data() + n);
      n += lanes;
    } while (n < count);
  }
  batch.rows = self - first;
}

HWY_NOINLINE void measure_pairs(const ForceLaw& law, const Site<float>* sites,
                                const Vec3d* positions, Batch& batch) {
  const int* own = batch.own.data();
  int* partner = batch.partner.data();
  double* x = batch.x.data();
  double* y = batch.y.data();
  double* z = batch.z.data();
  const int pairs = batch.row_start[batch.rows];
  for (int n = 0; n < pairs; ++n) {
    partner[n] = static_cast<int>(sites[partner[n]].id);
    const Vec3d d = positions[own[n]] - positions[partner[n]];
    x[n] = d.x;
    y[n] = d.y;
    z[n] = d.z;
  }
  if (law.open) return;
  const Basis<double> lattice = law.lattice;
  const Basis<double> to_fraction = law.to_fraction;
  for (int n = 0; n < pairs; ++n) {
    const Vec3d d = nearest_image(lattice, to_fraction, {x[n], y[n], z[n]});
    x[n] = d.x;
    y[n] = d.y;
    z[n] = d.z;
  }
}

template <class Sum>
HWY_NOINLINE HWY_FLATTEN Sum sum_of_row(const ForceLaw& law, const Batch& batch, int row, int id) {
  Sum sum{};
  for (int n = batch.row_start[row]; n < batch.row_start[row + 1]; ++n)
    law.add_small_contact(id, batch.partner[n], {batch.x[n], batch.y[n], batch.z[n]}, sum);
  return sum;
}

/// Calls take(id, all that acts on it) for the sorted particles from `begin` to `end`.
template <class Sum, class Take>
void add_up(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
            const Vec3d* positions, Take take) {
  thread_local Batch kept;
  Batch& batch = kept;
  for (int first = begin; first < end; first += batch.rows) {
    find_partners(law, sorted, first, end, batch);
    measure_pairs(law, sorted.sites, positions, batch);
    for (int row = 0; row < batch.rows; ++row) {
      const auto id = static_cast<int>(sorted.sites[first + row].id);
      const bool alone = batch.row_start[row] == batch.row_start[row + 1];
      Sum sum = alone ? Sum{} : sum_of_row<Sum>(law, batch, row, id);
      law.add_external(id, positions, sum);
      take(id, sum);
    }
  }
}

void push(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
          const Vec3d* positions, Vec3d* forces) {
  add_up<Push<true>>(law, sorted, begin, end, positions,
                     [&](int id, Push<true> sum) { forces[id] = sum.force; });
}

Tally tally(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
            const Vec3d* positions) {
  Tally total{};  // a total of short sums rounds less than one long one
  add_up<Tally>(law, sorted, begin, end, positions,
                [&](int /*id*/, const Tally& sum) { total += sum; });
  return total;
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
