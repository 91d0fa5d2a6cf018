#include "cpu/pair_search.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pair_search.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "cpu/store_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Where a row looks from. It has several if its surroundings cross the box's faces.
template <class Real>
struct Viewpoint {
  Point<Real> origin;
  int self;  ///< the particle that sits there, unless it counts as a partner; or -1
  int row;   ///< in the chunk
  int runs_end;
  int candidates;  ///< in its runs
};

/// Sorted particles that may be in range.
struct Run {
  int begin, end;
};

template <class Real>
struct Candidates {
  std::vector<Viewpoint<Real>> viewpoints;
  std::vector<Run> runs;  ///< of each viewpoint in turn
  int viewpoint_count = 0;
};

template <class Real>
struct Pairs {
  using Index = hwy::MakeSigned<Real>;  // fills the same lanes

  std::vector<Index> viewpoint, partner;
  std::vector<Point<Real>> way;                   ///< the way from one to the other
  std::vector<Real> own_radius, partners_radius;  ///< of a mixture
  int count = 0;

  /// Leaves a whole SIMD vector to spare.
  [[nodiscard]] bool has_room(std::size_t most) const {
    return most + kCoordinatePadding <= way.size();
  }
  HWY_NOINLINE void make_room(std::size_t most) {
    way.resize(2 * most + kCoordinatePadding);
    for (auto* index : {&viewpoint, &partner}) index->resize(way.size());
    for (auto* radius : {&own_radius, &partners_radius}) radius->resize(way.size());
  }
};

template <class Real>
HWY_NOINLINE void list_candidates(const SortedParticles<Real>& particles, int first_row,
                                  Candidates<Real>& found) {
  const CellGrid grid = particles.columns.grid;
  const int rows = std::min(kRowsPerChunk, particles.count - first_row);
  // The corners of the cells around each row, found ahead in a loop that vectorises.
  std::array<std::array<int, kRowsPerChunk>, 3> lowest;
  std::array<std::array<int, kRowsPerChunk>, 3> highest;
  const Vec3d reach = particles.columns.reach;
  const Site<Real>* sites = particles.sites + first_row;
  for (int row = 0; row < rows; ++row) {
    const Vec3d at = sites[row].fraction();
    PERRIN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      lowest[axis][row] = static_cast<int>(std::floor((at[axis] - reach[axis]) * grid.cells[axis]));
      highest[axis][row] = static_cast<int>((at[axis] + reach[axis]) * grid.cells[axis]);
    }
  }

  const std::size_t most_runs = static_cast<std::size_t>(rows) * particles.columns.most_runs;
  found.viewpoints.resize(std::max(found.viewpoints.size(), most_runs));
  found.runs.resize(found.viewpoints.size());
  Viewpoint<Real>* viewpoint = found.viewpoints.data();
  Run* const runs = found.runs.data();
  int listed = 0;
  int count = 0;
  const auto add_run = [&](int begin, int end) {
    runs[listed++] = {begin, end};
    count += end - begin;
  };
  for (int row = 0, self = first_row; row < rows; ++row, ++self) {
    const Vec3i low{lowest[0][row], lowest[1][row], lowest[2][row]};
    const Vec3i high{highest[0][row], highest[1][row], highest[2][row]};
    const Point<Real> own = particles.points[self];
    const int left_out = particles.radii != nullptr ? -1 : self;
    if (std::min({low.x, low.y, low.z}) >= 0 && high.x < grid.cells.x && high.y < grid.cells.y &&
        high.z < grid.cells.z) {
      for (int x = low.x; x <= high.x; ++x) {
        const int* column = particles.starts + grid.index({x, low.y, 0});
        for (int y = low.y; y <= high.y; ++y, column += grid.cells.z) {
          add_run(column[low.z], column[high.z + 1]);
        }
      }
      *viewpoint++ = {own, left_out, row, listed, std::exchange(count, 0)};
      continue;
    }
    grid.for_each_run(low, high, particles.starts, [&](int begin, int end, Vec3i image) {
      add_run(begin, end);
      *viewpoint = {own, left_out, row, listed, std::exchange(count, 0)};
      if (image != Vec3i{0, 0, 0}) {
        viewpoint->origin =
            own - particles.ruler.point(particles.columns.lattice.combine(image.as<double>()));
        viewpoint->self = -1;
      }
      ++viewpoint;
    });
  }
  found.viewpoint_count = static_cast<int>(viewpoint - found.viewpoints.data());
}

template <class Real>
HWY_NOINLINE void keep_within(const SortedParticles<Real>& particles,
                              const Candidates<Real>& candidates, Real range_squared,
                              Pairs<Real>& pairs, int* row_end) {
  using Mark = typename Ruler<Real>::Mark;
  const hn::CappedTag<Real, kCoordinatePadding> d;
  const hn::RebindToSigned<decltype(d)> di;
  const hn::Rebind<Mark, decltype(d)> dm;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const auto unit = hn::Set(d, particles.ruler.unit());
  const auto way = [&](Mark from, const Mark* to) HWY_ATTR {
    const auto apart = hn::Sub(hn::LoadU(dm, to), hn::Set(dm, from));
    if constexpr (Ruler<Real>::kWhole) {
      return hn::Mul(unit, hn::ConvertTo(d, hn::BitCast(di, apart)));
    } else {
      return apart;
    }
  };

  // Vector stores may alias anything, so only local copies stay in registers.
  const auto [xs, ys, zs] = particles.marks;
  const Run* const runs = candidates.runs.data();
  const auto first_lanes = hn::Iota(di, 0);
  std::ptrdiff_t count = 0;
  std::ptrdiff_t next = 0;
  for (int view = 0; view < candidates.viewpoint_count; ++view) {
    const Viewpoint<Real> from = candidates.viewpoints[view];
    if (!pairs.has_room(count + from.candidates)) pairs.make_room(count + from.candidates);
    auto* const kept_viewpoint = pairs.viewpoint.data();
    auto* const kept_partner = pairs.partner.data();
    for (; next < from.runs_end; ++next) {
      int begin = runs[next].begin;
      const int end = runs[next].end;
      // An empty run takes one pass like most others, which is predictable.
      do {
        const auto x = way(from.origin.x, xs + begin);
        const auto y = way(from.origin.y, ys + begin);
        const auto z = way(from.origin.z, zs + begin);
        const auto r_squared = hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z)));
        const auto rows = hn::Add(first_lanes, hn::Set(di, begin));
        const auto others =
            hn::AndNot(hn::Eq(rows, hn::Set(di, from.self)), hn::Lt(rows, hn::Set(di, end)));
        const auto near = hn::RebindMask(di, hn::Lt(r_squared, hn::Set(d, range_squared)));
        hn::StoreU(hn::Set(di, view), di, kept_viewpoint + count);
        count += store_lanes(di, hn::And(others, near), hn::Set(di, begin), kept_partner + count);
        begin += lanes;
      } while (begin < end);
    }
    row_end[from.row] = static_cast<int>(count);
  }
  pairs.count = static_cast<int>(count);
}

template <class Real>
void measure(const SortedParticles<Real>& particles, const Candidates<Real>& candidates,
             int first_row, Pairs<Real>& pairs) {
  const Viewpoint<Real>* viewpoints = candidates.viewpoints.data();
  const Point<Real>* points = particles.points;
  Point<Real>* __restrict way = pairs.way.data();
  for (std::ptrdiff_t n = 0, count = pairs.count; n < count; ++n) {
    way[n] = points[pairs.partner[n]] - viewpoints[pairs.viewpoint[n]].origin;
  }
  for (std::ptrdiff_t n = 0; particles.radii != nullptr && n < pairs.count; ++n) {
    pairs.own_radius[n] = particles.radii[first_row + viewpoints[pairs.viewpoint[n]].row];
    pairs.partners_radius[n] = particles.radii[pairs.partner[n]];
  }
}

template <bool Scalar, class Real, class Pair>
HWY_NOINLINE void evaluate_blocks(const Pair pair, const Ruler<Real> ruler,
                                  const Pairs<Real>& pairs, Real* __restrict diagonal,
                                  Real* __restrict off_diagonal) {
  const Point<Real>* __restrict way = pairs.way.data();
  const Real* __restrict own = pairs.own_radius.data();
  const Real* __restrict partners = pairs.partners_radius.data();
  for (std::ptrdiff_t n = 0, count = pairs.count; n < count; ++n) {
    const Real x = ruler.length(way[n].x);
    const Real y = ruler.length(way[n].y);
    const Real z = ruler.length(way[n].z);
    const auto [isotropic, axial] = pair(x * x + y * y + z * z, own[n], partners[n]);
    diagonal[3 * n] = Scalar ? -axial * x : isotropic + axial * x * x;
    diagonal[3 * n + 1] = Scalar ? -axial * y : isotropic + axial * y * y;
    diagonal[3 * n + 2] = Scalar ? -axial * z : isotropic + axial * z * z;
    off_diagonal[3 * n] = Scalar ? isotropic : axial * x * y;
    off_diagonal[3 * n + 1] = Scalar ? axial : axial * y * z;
    off_diagonal[3 * n + 2] = axial * z * x;
  }
}

template <class Real>
void evaluate(const SortedParticles<Real>& particles, const PairLaw<Real>& law,
              const Pairs<Real>& pairs, PairChunk<Real>& chunk) {
  Real* diagonal = &chunk.diagonal[0].x;
  Real* off_diagonal = &chunk.off_diagonal[0].x;
  if (const auto* equal = std::get_if<RpyPair<Real>>(&law)) {
    chunk.self_term = (*equal)(0).isotropic;
    evaluate_blocks<false>(*equal, particles.ruler, pairs, diagonal, off_diagonal);
  } else if (const auto* mixture = std::get_if<MixturePair<Real>>(&law)) {
    evaluate_blocks<false>(*mixture, particles.ruler, pairs, diagonal, off_diagonal);
  } else {
    const auto& fitted = std::get<FittedPair<Real>>(law);
    chunk.self_term = fitted.self;
    particles.scalar
        ? evaluate_blocks<true>(fitted, particles.ruler, pairs, diagonal, off_diagonal)
        : evaluate_blocks<false>(fitted, particles.ruler, pairs, diagonal, off_diagonal);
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
void search(const SortedParticles<Real>& particles, const PairLaw<Real>& law, int first_row,
            PairChunk<Real>& chunk) {
  thread_local Candidates<Real> candidates;
  thread_local Pairs<Real> pairs;
  list_candidates(particles, first_row, candidates);
  keep_within(particles, candidates, range_squared(law), pairs, &chunk.row_start[1]);
  const int rows = std::min(kRowsPerChunk, particles.count - first_row);
  std::fill(chunk.row_start.begin() + rows, chunk.row_start.end(), pairs.count);
  chunk.first_row = first_row;
  order_by_length(chunk);

  const std::size_t count = pairs.count;
  if (chunk.off_diagonal.size() <= count) {
    // Fresh memory is slow, so there is room for the count to scatter from one search to the next.
    const auto room = static_cast<std::size_t>(1.1 * count + 7 * std::sqrt(count) + 16);
    chunk.partner.reserve(room);
    chunk.diagonal.reserve(room);
    chunk.off_diagonal.reserve(room);
  }
  std::copy_n(pairs.partner.begin(), count, chunk.partner.data());
  measure(particles, candidates, first_row, pairs);
  evaluate(particles, law, pairs, chunk);
  chunk.diagonal[count] = chunk.off_diagonal[count] = {};  // a product reads a fourth lane
}

auto pair_searches() { return std::tuple(&search<float>, &search<double>); }

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perrin::cpu {

ColumnGrid ColumnGrid::covering(const Box& box, double cutoff, int particles) {
  constexpr double kShortRun = 22;
  constexpr double kSlices = 4;  // of a cutoff, along z
  const double most_cells = std::max(4096.0, particles / 1.25);
  // Four columns twice as wide as the cutoff surround a particle, or nine as wide.
  const double wide_run = particles / box.volume() * 4 * (2 + 1 / kSlices) * std::pow(cutoff, 3);
  CellGrid grid = CellGrid::covering(box, wide_run < kShortRun ? 2 * cutoff : cutoff, most_cells);
  const Vec3d widths = box.widths();
  const double slices =
      std::min(most_cells / grid.cells.x / grid.cells.y, kSlices * widths.z / cutoff);
  grid.cells.z = std::max(grid.cells.z, static_cast<int>(slices));

  ColumnGrid columns{grid, box.vectors(), {}, 0, 1};
  for (int axis = 0; axis < 3; ++axis) {
    columns.reach[axis] = cutoff / widths[axis];
    columns.farthest += box.lengths()[axis] * (columns.reach[axis] + 1.0 / grid.cells[axis]);
    // Along z the cells of one image make one run.
    columns.most_runs *=
        2 + static_cast<int>(2.001 * columns.reach[axis] * (axis < 2 ? grid.cells[axis] : 1));
  }
  return columns;
}

HWY_EXPORT(pair_searches);

template <class Real>
PairSearch<Real> best_pair_search() {
  return std::get<PairSearch<Real>>(HWY_DYNAMIC_DISPATCH(pair_searches)());
}

template PairSearch<float> best_pair_search<float>();
template PairSearch<double> best_pair_search<double>();

}  // namespace perrin::cpu
#endif
