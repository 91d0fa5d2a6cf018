#pragma once

#include <cub/block/block_reduce.cuh>

#include "core/math/symmetric.hpp"
#include "gpu/adder.cuh"

namespace perrin::gpu {

/// Adds the block's sum of `value` to `*total`. Every thread of the block must call it.
template <int Threads, class Real>
__device__ void add_block_sum(Real value, double* total, const Adder& adder = {}) {
  using Reduce = cub::BlockReduce<Real, Threads>;
  __shared__ typename Reduce::TempStorage storage;
  const Real sum = Reduce(storage).Sum(value);
  if (threadIdx.x == 0) adder.add(total, static_cast<double>(sum));
  __syncthreads();  // the next call reuses the storage
}

template <int Threads>
__device__ void add_block_sums(const Symmetric& tensor, Symmetric* total, const Adder& adder) {
#pragma unroll
  for (int n = 0; n < Symmetric::kComponents; ++n)
    add_block_sum<Threads>(tensor.component[n], &total->component[n], adder);
}

}  // namespace perrin::gpu
