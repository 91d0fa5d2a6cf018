#pragma once

// Marks code that the CPU and the GPU share, so that a test on one speaks for both.
#ifdef __CUDACC__
#define PERRIN_PORTABLE __host__ __device__ __forceinline__
#else
#define PERRIN_PORTABLE inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define PERRIN_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define PERRIN_UNROLL
#else
#define PERRIN_UNROLL _Pragma("GCC unroll 32")
#endif
