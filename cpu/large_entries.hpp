#pragma once

#include <span>
#include <vector>

#include "core/ewald/pair_law.hpp"
#include "cpu/pair_chunk.hpp"
#include "cpu/parallel.hpp"

namespace perrin::cpu {

/// The near matrix's entries for pairs with a large sphere.
template <class Real>
class LargeEntries {
 public:
  LargeEntries(const TermSpec& spec, std::span<const double> signed_radii)
      : nodes_(large_pair_nodes(spec.cutoff, spec.shape, spec.interaction.sizes->largest())),
        law_(large_pair(spec, nodes_)),
        by_chunk_(ranges_in(spec.particles, kRowsPerChunk)) {
    for (int id = 0; id < spec.particles; ++id) {
      if (signed_radii[id] < 0) ids_.push_back(id);
    }
    by_sphere_.resize(ids_.size());
  }

  void find(const SortedCells<Real>& cells, const Real* radii, const int* row_of) {
    const LargeSearch<Real> search{law_, cells, radii};
    parallel_for(static_cast<int>(ids_.size()), [&](int sphere) {
      by_sphere_[sphere].clear();
      search.for_each_entry(row_of[ids_[sphere]], 0, 1, [&](const LargeEntry<Real>& entry) {
        search.evaluate(by_sphere_[sphere].emplace_back(entry));
      });
    });
    for (Entries& entries : by_chunk_) entries.clear();
    for (const Entries& entries : by_sphere_) {
      for (LargeEntry<Real> entry : entries) {
        by_chunk_[entry.row / kRowsPerChunk].push_back(entry);
        std::swap(entry.row, entry.partner);
        if (entry.mirrored) by_chunk_[entry.row / kRowsPerChunk].push_back(entry);
      }
    }
  }

  /// Vectors are as for NearMatrix::multiply.
  void add_product(int chunk, std::ptrdiff_t width, const Real* in, Real* out) const {
    for (const LargeEntry<Real>& entry : by_chunk_[chunk]) {
      const Real* f = in + 3 * width * entry.partner;
      Real* u = out + 3 * width * (entry.row % kRowsPerChunk);
      for (std::ptrdiff_t c = 0; c < width; ++c) {
        const Vec3<Real> term =
            entry.tensor.times(entry.way, {f[c], f[width + c], f[2 * width + c]});
        for (int axis = 0; axis < 3; ++axis) u[axis * width + c] += term[axis];
      }
    }
  }

 private:
  using Entries = std::vector<LargeEntry<Real>>;

  std::vector<WaveNode> nodes_;
  LargePair law_;
  std::vector<int> ids_;
  std::vector<Entries> by_sphere_;
  std::vector<Entries> by_chunk_;
};

}  // namespace perrin::cpu
