#pragma once

#include "gpu/stream.cuh"

// Floating-point atomics give other bits in another order, and whole numbers do not. So a
// reproducible run launches a kernel that adds to shared totals twice: once to find its largest
// term, and once to add the terms as whole multiples of a unit that suits it.
namespace perrin::gpu {

/// How a kernel adds to one array. By default with plain atomics.
struct Adder {
  const void* array = nullptr;
  unsigned long long* largest = nullptr;  ///< a double's bits, which sort as it does
  unsigned long long* wholes = nullptr;   ///< null while the largest is sought
  double most_terms = 1;                  ///< in one total

  template <class T>
  __device__ __forceinline__ void add(T* total, T term) const {
    if (largest == nullptr) {
      atomicAdd(total, term);
    } else if (wholes == nullptr) {
      const double size = fabs(static_cast<double>(term));
      const auto bits = static_cast<unsigned long long>(__double_as_longlong(size));
      if (bits > __ldcg(largest)) atomicMax(largest, bits);
    } else if (term != 0) {
      atomicAdd(wholes + (total - static_cast<const T*>(array)),
                static_cast<unsigned long long>(__double2ll_rn(term / unit())));
    }
  }

  __device__ __forceinline__ double unit() const {
    return __longlong_as_double(static_cast<long long>(*largest)) * most_terms * 0x1p-62;
  }
};

/// Where a total has no known number of terms. Each then keeps 42 bits of the largest.
inline constexpr double kManyTerms = 0x1p20;

template <class T>
__global__ void add_wholes(Adder adder, T* array, std::size_t count) {
  const std::size_t i = static_cast<std::size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count || adder.wholes[i] == 0) return;
  array[i] += static_cast<T>(static_cast<long long>(adder.wholes[i]) * adder.unit());
}

/// Calls launch(Adder), for a kernel that changes nothing but `array`, and that only by the Adder.
template <class T, class Launch>
void add_atomically(Stream& stream, T* array, std::size_t count, double most_terms, Launch launch) {
  if (!stream.reproducible()) return launch(Adder{});
  unsigned long long* scratch = stream.zeroed_scratch(1 + count);
  Adder adder{array, scratch, nullptr, most_terms};
  launch(adder);
  adder.wholes = scratch + 1;
  launch(adder);
  stream.launch(add_wholes<T>, blocks_for(count), kThreads, adder, array, count);
}

/// For a kernel whose blocks each add once to the doubles that make up `totals`. It takes the Adder
/// last.
template <class Totals, class Kernel, class... Arguments>
void launch_summing(Stream& stream, std::span<Totals> totals, Kernel kernel, dim3 blocks,
                    int threads, const Arguments&... arguments) {
  add_atomically(stream, reinterpret_cast<double*>(totals.data()),
                 totals.size_bytes() / sizeof(double), blocks.x,
                 [&](Adder adder) { stream.launch(kernel, blocks, threads, arguments..., adder); });
}

}  // namespace perrin::gpu
