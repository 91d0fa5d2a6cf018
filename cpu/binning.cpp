#include "cpu/binning.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "cpu/parallel.hpp"

namespace perrin::cpu {

template <class Real>
Binning<Real>::Binning(Memory& memory, int particles, Vec3i cells)
    : cells_(cells),
      sites_(memory, particles),
      by_bucket_(memory, particles),
      starts_(memory, cells.x * cells.y * cells.z + 1) {}

// A counting sort in two passes: into a few buckets of neighbouring cells, then within each bucket,
// which by then fits a cache. Neither pass needs atomics, and both keep the order.
template <class Real>
void Binning<Real>::sort(ConstBlock positions, const Basis<double>& to_fraction) {
  constexpr int kMostBuckets = 256;
  const int particles = positions.particles;
  const int cells = static_cast<int>(starts_.size()) - 1;
  unsigned shift = 0;
  while (ranges_in(cells, 1U << shift) > std::min(kMostBuckets, 1 + particles / 256)) ++shift;
  const int buckets = ranges_in(cells, 1U << shift);
  const int part_size = std::max(kParticlesPerTask, ranges_in(particles, 64));

  std::vector<std::vector<int>> next(ranges_in(particles, part_size));
  parallel_ranges(particles, part_size, [&](int begin, int end) {
    std::vector<int> counts(buckets);
    for (int i = begin; i < end; ++i) {
      sites_[i] = Site<Real>::at(to_fraction.project(positions.data[i]), i);
      ++counts[key(sites_[i]) >> shift];
    }
    next[begin / part_size] = std::move(counts);
  });

  std::vector<int> bucket_starts{0};
  for (int bucket = 0, total = 0; bucket < buckets; ++bucket) {
    for (auto& part : next) total += std::exchange(part[bucket], total);
    bucket_starts.push_back(total);
  }

  parallel_ranges(particles, part_size, [&](int begin, int end) {
    std::vector<int>& slots = next[begin / part_size];
    for (int i = begin; i < end; ++i) by_bucket_[slots[key(sites_[i]) >> shift]++] = sites_[i];
  });

  parallel_ranges(cells, 1 << shift, [&](int first_cell, int end_cell) {
    const int begin = bucket_starts[first_cell >> shift];
    const int end = bucket_starts[(first_cell >> shift) + 1];
    std::fill(&starts_[first_cell], &starts_[end_cell], 0);
    for (int i = begin; i < end; ++i) ++starts_[key(by_bucket_[i])];
    for (int cell = first_cell, total = begin; cell < end_cell; ++cell) {
      starts_[cell] = total += starts_[cell];
    }
    for (int i = end - 1; i >= begin; --i) sites_[--starts_[key(by_bucket_[i])]] = by_bucket_[i];
  });
  starts_[cells] = particles;
}

template class Binning<float>;
template class Binning<double>;

}  // namespace perrin::cpu
