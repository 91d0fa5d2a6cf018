#include <cub/device/device_scan.cuh>

#include "gpu/binning.cuh"

namespace perrin::gpu {
namespace {

template <class Real>
__global__ void count_bins(ConstBlock positions, Basis<double> to_fraction, Bins bins, int* counts,
                           Site<Real>* unsorted) {
  const int i = thread_index();
  if (i >= positions.particles) return;
  auto site = Site<Real>::at(to_fraction.project(positions.data[i]), 0);
  site.id = atomicAdd(&counts[bins.of(site)], 1);
  unsorted[i] = site;
}

template <class Real>
__global__ void fill_bins(int particles, Bins bins, const int* starts, const Site<Real>* unsorted,
                          Site<Real>* sites) {
  const int i = thread_index();
  if (i >= particles) return;
  Site<Real> site = unsorted[i];
  const int slot = starts[bins.of(site)] + static_cast<int>(site.id);
  site.id = i;
  sites[slot] = site;
}

}  // namespace

template <class Real>
Binning<Real>::Binning(Memory& memory, int particles, Bins bins)
    : bins_(bins),
      sites_(memory, particles),
      unsorted_(memory, particles),
      starts_(memory, bins.count() + 1),
      scan_storage_(memory) {
  std::size_t bytes = 0;
  check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, starts_.data(), bins.count() + 1));
  scan_storage_.reserve(bytes);
}

// A counting sort: a third of the launches of a radix sort, and launches are what it costs.
template <class Real>
void Binning<Real>::sort(Stream& stream, ConstBlock positions, const Basis<double>& to_fraction) {
  const unsigned blocks = blocks_for(positions.particles);
  stream.zero(starts_.data(), starts_.size());
  stream.launch(count_bins<Real>, blocks, kThreads, positions, to_fraction, bins_, starts_.data(),
                unsorted_.data());
  std::size_t bytes = scan_storage_.size();
  check(cub::DeviceScan::ExclusiveSum(scan_storage_.data(), bytes, starts_.data(),
                                      bins_.count() + 1, static_cast<cudaStream_t>(stream)));
  stream.launch(fill_bins<Real>, blocks, kThreads, positions.particles, bins_, starts_.data(),
                unsorted_.data(), sites_.data());
}

template class Binning<float>;
template class Binning<double>;

}  // namespace perrin::gpu
