#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "cpu/binning.hpp"
#include "cpu/large_entries.hpp"
#include "cpu/near_kernels.hpp"
#include "cpu/near_matrix.hpp"
#include "cpu/pair_search.hpp"

namespace perrin::cpu {

/// Stores the pairs within the cutoff. Rows are in cell order, so that a row's partners are close
/// to it in memory.
template <class Real>
class SparseMatrix final : public NearMatrix<Real> {
 public:
  SparseMatrix(const TermSpec& spec, Memory& memory, Memory& shared)
      : NearMatrix<Real>(spec.particles, memory, shared),
        spec_(spec),
        pair_(pair_law<Real>(spec)),
        columns_(ColumnGrid::covering(spec.box, spec.cutoff, spec.particles)),
        ruler_(columns_.farthest),
        binning_(memory, spec.particles, columns_.grid.cells),
        points_(memory, spec.particles),
        marks_(memory, 3 * padded_particles()),
        given_radii_(signed_radii(spec)),
        radii_(memory, given_radii_.size()) {
    // The rest is first touched by the threads that use it, and so lies in the memory nearest them.
    for (int i = 0; i < 3; ++i) std::fill_n(axis(i) + spec.particles, kCoordinatePadding, 0);
    while (std::ssize(chunks_) < this->chunks()) chunks_.emplace_back(memory);
    if (spec.has_large_spheres()) large_.emplace(spec, given_radii_);
  }

  void reshape(const Box& box) override {
    spec_.reshape(box);
    columns_.lattice = spec_.box.vectors();
  }

  void sort(ConstBlock positions) override {
    binning_.sort(positions, spec_.to_fraction);
    parallel_ranges(spec_.particles, kParticlesPerTask, [&](int begin, int end) {
      for (int row = begin; row < end; ++row) {
        const Site<Real>& site = binning_.sites()[row];
        const Point<Real> inside = points_[row] =
            ruler_.point(spec_.box.cartesian(site.fraction()));
        std::tie(axis(0)[row], axis(1)[row], axis(2)[row]) = std::tie(inside.x, inside.y, inside.z);
        this->place(site.id, row);
        if (radii_.size() > 0) radii_[row] = static_cast<Real>(given_radii_[site.id]);
      }
    });
    stale_ = true;
  }

  bool find_pairs(const std::function<void(int)>& use) override {
    const bool stale = std::exchange(stale_, false);
    if (!stale && !use) return false;
    if (stale && large_) {
      large_->find({columns_.grid, spec_.box.vectors(), spec_.box.widths(), binning_.sites(),
                    binning_.starts()},
                   radii_.data(), this->row_of());
    }
    const SortedParticles<Real> sorted{spec_.particles,
                                       columns_,
                                       ruler_,
                                       binning_.sites(),
                                       binning_.starts(),
                                       points_.data(),
                                       {axis(0), axis(1), axis(2)},
                                       radii_.data(),
                                       spec_.interaction.is_scalar()};
    parallel_for(this->chunks(), [&](int c) {
      if (stale) search_(sorted, pair_, c * kRowsPerChunk, chunks_[c]);
      if (use) use(c);
    });
    return stale;
  }

  void multiply(int chunk, int width, const Real* in, Real* out) const override {
    kernels_.multiply(chunks_[chunk], width, in, out);
    if (large_) large_->add_product(chunk, width, in, out);
  }

  void multiply_scalars(int index, const Real* in, ScalarRow<Real>* out) const override {
    const PairChunk<Real>& chunk = chunks_[index];
    for (int row = 0, rows = static_cast<int>(this->ids(index).size()); row < rows; ++row) {
      ScalarRow<Real> sum{{}, chunk.self_term * in[chunk.first_row + row]};
      for (int n = chunk.row_start[row]; n < chunk.row_start[row + 1]; ++n) {
        sum.field += in[chunk.partner[n]] * chunk.diagonal[n];
        sum.potential += in[chunk.partner[n]] * chunk.off_diagonal[n].x;
      }
      out[row] = sum;
    }
  }

  [[nodiscard]] Symmetric virial(int index, const Real* sources) const override {
    const PairChunk<Real>& chunk = chunks_[index];
    Symmetric sum{};
    for (int row = 0, rows = static_cast<int>(this->ids(index).size()); row < rows; ++row) {
      for (int n = chunk.row_start[row]; n < chunk.row_start[row + 1]; ++n) {
        const double axial = chunk.off_diagonal[n].y;
        if (axial == 0) continue;
        const auto field = chunk.diagonal[n].template as<double>();
        sum += 0.5 / axial * sources[chunk.first_row + row] * sources[chunk.partner[n]] *
               Symmetric::outer(field, field);
      }
    }
    return sum;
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
  PairLaw<Real> pair_;
  ColumnGrid columns_;
  Ruler<Real> ruler_;
  Binning<Real> binning_;
  Buffer<Point<Real>> points_;
  Buffer<Mark> marks_;
  std::vector<double> given_radii_;
  Buffer<Real> radii_;  ///< in the order of the rows
  std::vector<PairChunk<Real>> chunks_;
  std::optional<LargeEntries<Real>> large_;
  bool stale_ = false;
};

}  // namespace perrin::cpu
