#pragma once

#include <algorithm>
#include <vector>

#include "core/ewald/pair_law.hpp"
#include "gpu/near_matrix.cuh"

namespace perrin::gpu {

/// A warp for each large sphere. It counts the entries that do not fit too.
template <class Real>
__global__ void find_large_entries(const __grid_constant__ LargeSearch<Real> search, int particles,
                                   LargeEntry<Real>* entries, unsigned capacity, unsigned* count) {
  const int i = thread_index();
  const int lane = threadIdx.x % 32;
  for (unsigned large = __ballot_sync(~0U, i < particles && search.radii[i] < 0); large != 0;
       large &= large - 1) {
    search.for_each_entry(i - lane + __ffs(large) - 1, lane, 32,
                          [&](const LargeEntry<Real>& entry) {
                            if (const unsigned slot = atomicAdd(count, 1U); slot < capacity)
                              entries[slot] = entry;
                          });
  }
}

template <class Real>
__global__ void evaluate_large_entries(const __grid_constant__ LargeSearch<Real> search,
                                       LargeEntry<Real>* entries, int count) {
  if (const int n = thread_index(); n < count) search.evaluate(entries[n]);
}

/// `rayleighs` may be null.
template <class Real, int C>
__global__ void __launch_bounds__(kNearThreads)
    add_large_product(const LargeEntry<Real>* entries, int count, const Row<Real, C>* in,
                      Row<Real, C>* out, double* rayleighs, Adder adder) {
  Real rayleigh[C]{};
  if (const int n = thread_index(); n < count) {
    const LargeEntry<Real> entry = entries[n];
    const auto add = [&](int row, int partner) {
#pragma unroll
      for (int c = 0; c < C; ++c) {
        const Vec3<Real> u = entry.tensor.times(entry.way, in[partner].column[c]);
        for (int axis = 0; axis < 3; ++axis) adder.add(&out[row].column[c][axis], u[axis]);
        rayleigh[c] += dot(in[row].column[c], u);
      }
    };
    add(entry.row, entry.partner);
    if (entry.mirrored) add(entry.partner, entry.row);
  }
  if (rayleighs == nullptr) return;
#pragma unroll
  for (int c = 0; c < C; ++c) add_block_sum<kNearThreads>(rayleigh[c], rayleighs + c);
}

/// The near matrix's entries for pairs with a large sphere.
template <class Real>
class LargeEntries {
 public:
  LargeEntries(const TermSpec& spec, Context& context, Stream& stream)
      : stream_(stream),
        particles_(spec.particles),
        nodes_(upload<WaveNode>(
            context, large_pair_nodes(spec.cutoff, spec.shape, spec.interaction.sizes->largest()))),
        law_(large_pair(spec, {nodes_.data(), nodes_.size()})),
        entries_(context.memory),
        counter_(context.memory, 1) {}

  /// Waits for their number.
  void find(const SortedCells<Real>& cells, const Real* radii) {
    const LargeSearch<Real> search{law_, cells, radii};
    for (;; entries_.reserve(count_ + count_ / 4)) {
      stream_.zero(counter_.data(), 1);
      stream_.launch(find_large_entries<Real>, blocks_for(particles_), kThreads, search, particles_,
                     entries_.data(), static_cast<unsigned>(entries_.size()), counter_.data());
      check(cudaMemcpyAsync(&count_, counter_.data(), sizeof count_, cudaMemcpyDeviceToHost,
                            stream_));
      stream_.synchronize();
      if (count_ <= entries_.size()) break;
    }
    stream_.launch(evaluate_large_entries<Real>, blocks_for(count_, kNearThreads), kNearThreads,
                   search, entries_.data(), static_cast<int>(count_));
  }

  template <int C, int V>
  void add_product(const Operands<Real, C, V>& vectors) {
    const std::size_t reals = particles_ * sizeof(Row<Real, C>) / sizeof(Real);
    for (int v = 0; v < V; ++v) {
      add_atomically(
          stream_, reinterpret_cast<Real*>(vectors.out[v]), reals, kManyTerms, [&](Adder adder) {
            stream_.launch(add_large_product<Real, C>, blocks_for(count_, kNearThreads),
                           kNearThreads, entries_.data(), static_cast<int>(count_), vectors.in[v],
                           vectors.out[v], v == 0 ? vectors.rayleigh : nullptr, adder);
          });
    }
  }

 private:
  Stream& stream_;
  int particles_;
  Buffer<WaveNode> nodes_;
  LargePair law_;
  Buffer<LargeEntry<Real>> entries_;
  Buffer<unsigned> counter_;
  unsigned count_ = 0;  ///< never 0 after a search, since each sphere is its own partner
};

}  // namespace perrin::gpu
