#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "gpu/binning.cuh"

// A counting sort: a third of the launches of a radix sort, and launches are what it costs. Its
// scan is built from CUB's blocks, so that it too can be called off on the device.
namespace perrin::gpu {
namespace {

constexpr int kScanThreads = 1024;
constexpr int kBinsPerThread = 8;
constexpr int kBinsPerBlock = kScanThreads * kBinsPerThread;

struct alignas(16) SomeBins {
  int count[kBinsPerThread];
};

template <class Real>
__global__ void count_bins(ConstBlock positions, Basis<double> to_fraction, Bins bins, int* counts,
                           Site<Real>* unsorted, const SortGate* gate) {
  const int i = thread_index();
  if (i >= positions.particles || (gate != nullptr && !gate->wanted)) return;
  auto site = Site<Real>::at(to_fraction.project(positions.data[i]), 0);
  site.id = atomicAdd(&counts[bins.of(site)], 1);
  unsorted[i] = site;
}

__global__ void __launch_bounds__(kScanThreads)
    sum_blocks(const SomeBins* counts, int* block_sums, const SortGate* gate) {
  if (gate != nullptr && !gate->wanted) return;
  using Reduce = cub::BlockReduce<int, kScanThreads>;
  __shared__ typename Reduce::TempStorage storage;
  SomeBins own = counts[thread_index()];
  const int sum = Reduce(storage).Sum(own.count);
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}

/// Leaves the counts at zero for the next sort.
__global__ void __launch_bounds__(kScanThreads)
    scan_bins(SomeBins* counts, const int* block_sums, SomeBins* starts, SortGate* gate) {
  if (gate != nullptr) {
    if (thread_index() == 0) gate->sorted = gate->wanted;
    if (!gate->wanted) return;
  }
  using Scan = cub::BlockScan<int, kScanThreads>;
  __shared__ typename Scan::TempStorage storage;
  int earlier = 0;
  if (blockIdx.x > 0) {
    int part = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += kScanThreads) {
      part += block_sums[block];
    }
    Scan(storage).ExclusiveSum(part, part, earlier);
    __syncthreads();
  }
  SomeBins own = counts[thread_index()];
  counts[thread_index()] = {};
  Scan(storage).ExclusiveSum(own.count, own.count);
#pragma unroll
  for (int& start : own.count) start += earlier;
  starts[thread_index()] = own;
}

template <class Real>
__global__ void fill_bins(int particles, Bins bins, const int* starts, const Site<Real>* unsorted,
                          Site<Real>* sites, SortGate* gate) {
  const int i = thread_index();
  if (i >= particles || (gate != nullptr && !gate->sorted)) return;
  if (gate != nullptr && i == 0) gate->wanted = false;
  Site<Real> site = unsorted[i];
  const int slot = starts[bins.of(site)] + static_cast<int>(site.id);
  site.id = i;
  sites[slot] = site;
}

/// Puts each bin in the order of its ids, where the atomics left it in any.
template <class Real>
__global__ void order_bins(int particles, Bins bins, const int* starts, const Site<Real>* sites,
                           Site<Real>* ordered) {
  const int i = thread_index();
  if (i >= particles) return;
  const Site<Real> site = sites[i];
  const int bin = bins.of(site);
  int slot = starts[bin];
  for (int j = slot; j < starts[bin + 1]; ++j) slot += sites[j].id < site.id ? 1 : 0;
  ordered[slot] = site;
}

}  // namespace

template <class Real>
Binning<Real>::Binning(Context& context, int particles, Bins bins)
    : bins_(bins),
      sites_(context.memory, particles),
      unsorted_(context.memory, particles),
      block_sums_(context.memory, blocks_for(bins.count() + 1, kBinsPerBlock)),
      counts_(context.memory, block_sums_.size() * kBinsPerBlock),
      starts_(context.memory, counts_.size()) {
  context.main.zero(counts_.data(), counts_.size());
}

template <class Real>
void Binning<Real>::sort(Stream& stream, ConstBlock positions, const Basis<double>& to_fraction,
                         SortGate* gate) {
  const unsigned blocks = blocks_for(positions.particles);
  const auto scan_blocks = static_cast<unsigned>(block_sums_.size());
  auto* counts = reinterpret_cast<SomeBins*>(counts_.data());
  stream.launch(count_bins<Real>, blocks, kThreads, positions, to_fraction, bins_, counts_.data(),
                unsorted_.data(), gate);
  if (scan_blocks > 1) {
    stream.launch(sum_blocks, scan_blocks - 1, kScanThreads, counts, block_sums_.data(), gate);
  }
  stream.launch(scan_bins, scan_blocks, kScanThreads, counts, block_sums_.data(),
                reinterpret_cast<SomeBins*>(starts_.data()), gate);
  stream.launch(fill_bins<Real>, blocks, kThreads, positions.particles, bins_, starts_.data(),
                unsorted_.data(), sites_.data(), gate);
  if (!stream.reproducible()) return;
  stream.launch(order_bins<Real>, blocks, kThreads, positions.particles, bins_, starts_.data(),
                sites_.data(), unsorted_.data());
  check(cudaMemcpyAsync(sites_.data(), unsorted_.data(), sites_.size() * sizeof(Site<Real>),
                        cudaMemcpyDeviceToDevice, stream));
}

double binning_bytes(int bins) { return sizeof(int) * 2.001 * (bins + kBinsPerBlock); }

template class Binning<float>;
template class Binning<double>;

}  // namespace perrin::gpu
