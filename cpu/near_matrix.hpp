#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "core/ewald/term.hpp"
#include "cpu/binning.hpp"
#include "cpu/near_kernels.hpp"
#include "cpu/pair_search.hpp"
#include "cpu/parallel.hpp"

namespace perrin::cpu {

/// The near half for one set of positions, as a sparse matrix in chunks of rows. Rows are in cell
/// order, so that a row's partners are close to it in memory.
template <class Real>
class NearMatrix {
 public:
  /// `row_of` will live in `shared`, from where another device may read it.
  NearMatrix(const TermSpec& spec, Memory& memory, Memory& shared)
      : spec_(spec),
        pair_(RpyPair<Real>::fit(spec.cutoff, spec.shape)),
        columns_(ColumnGrid::covering(spec.box, spec.cutoff, spec.particles)),
        ruler_(columns_.farthest),
        binning_(memory, spec.particles, columns_.grid.cells),
        points_(memory, spec.particles),
        marks_(memory, 3 * padded_particles()),
        id_of_(memory, spec.particles),
        row_of_(shared, spec.particles) {
    // The rest is first touched by the threads that use it, and so lies in the memory nearest them.
    for (int i = 0; i < 3; ++i) std::fill_n(axis(i) + spec.particles, kCoordinatePadding, 0);
    while (chunks() < ranges_in(spec.particles, kRowsPerChunk)) chunks_.emplace_back(memory);
  }

  /// Fixes the order of the rows. The entries are stale until `find_pairs`.
  void sort(ConstBlock positions) {
    binning_.sort(positions, spec_.to_fraction);
    parallel_ranges(spec_.particles, kParticlesPerTask, [&](int begin, int end) {
      for (int row = begin; row < end; ++row) {
        const Site<Real>& site = binning_.sites()[row];
        const Point<Real> inside = points_[row] =
            ruler_.point(spec_.box.cartesian(site.fraction()));
        std::tie(axis(0)[row], axis(1)[row], axis(2)[row]) = std::tie(inside.x, inside.y, inside.z);
        id_of_[row] = static_cast<std::uint32_t>(site.id);
        row_of_[site.id] = row;
      }
    });
    stale_ = true;
  }

  /// Returns false if they have been found already. Either way it calls `use` on each chunk, which
  /// is then in the cache if it is new.
  template <class Use>
  bool find_pairs(Use use) {
    const bool stale = std::exchange(stale_, false);
    const SortedParticles<Real> sorted{spec_.particles,
                                       columns_,
                                       ruler_,
                                       binning_.sites(),
                                       binning_.starts(),
                                       points_.data(),
                                       {axis(0), axis(1), axis(2)}};
    parallel_for(chunks(), [&](int c) {
      if (stale) search_(sorted, pair_, c * kRowsPerChunk, chunks_[c]);
      use(c);
    });
    return stale;
  }
  bool find_pairs() {
    return stale_ && find_pairs([](int) {});
  }

  /// `in` is a whole vector, and `out` is the chunk's rows of another.
  void multiply(int chunk, int width, const Real* in, Real* out) const {
    kernels_.multiply(chunks_[chunk], width, in, out);
  }

  [[nodiscard]] int chunks() const { return static_cast<int>(chunks_.size()); }
  [[nodiscard]] const int* row_of() const { return row_of_.data(); }
  /// The particle of each of a chunk's rows.
  [[nodiscard]] std::span<const std::uint32_t> ids(int chunk) const {
    const int first = chunk * kRowsPerChunk;
    return std::span(&id_of_[first], std::min(kRowsPerChunk, spec_.particles - first));
  }

 private:
  using Mark = typename Ruler<Real>::Mark;

  [[nodiscard]] std::size_t padded_particles() const {
    return spec_.particles + std::size_t{kCoordinatePadding};
  }
  [[nodiscard]] Mark* axis(int index) const { return &marks_[index * padded_particles()]; }

  TermSpec spec_;
  NearKernels<Real> kernels_ = NearKernels<Real>::best();
  PairSearch<Real> search_ = best_pair_search<Real>();
  RpyPair<Real> pair_;
  ColumnGrid columns_;
  Ruler<Real> ruler_;
  Binning<Real> binning_;
  Buffer<Point<Real>> points_;
  Buffer<Mark> marks_;
  Buffer<std::uint32_t> id_of_;
  Buffer<int> row_of_;
  std::vector<PairChunk<Real>> chunks_;
  bool stale_ = false;
};

}  // namespace perrin::cpu
