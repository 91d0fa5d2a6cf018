#pragma once

#include "core/kernels/rpy_pair.hpp"
#include "core/krylov/lanczos_update.hpp"
#include "core/math/cell_grid.hpp"
#include "core/math/random.hpp"
#include "core/math/site.hpp"
#include "gpu/reduce.cuh"
#include "gpu/stream.cuh"

// One thread for each particle, in sorted order. Only indices are stored: a GPU computes a pair's
// coefficients faster than it could read them.
namespace perrin::gpu {

inline constexpr int kNearThreads = 128;
inline constexpr int kWidestGroup = 4;

/// One particle's part of a vector with C columns, moved 16 bytes at a time.
template <class Real, int C>
struct alignas(16) Row {
  Vec3<Real> column[C];
};

template <class T>
__device__ __forceinline__ T load(const T* at) {
  union {
    T value;
    int4 words[sizeof(T) / 16];
  } both;
#pragma unroll
  for (unsigned i = 0; i < sizeof(T) / 16; ++i) {
    both.words[i] = __ldg(reinterpret_cast<const int4*>(at) + i);
  }
  return both.value;
}

/// Each particle's neighbours, itself among them. A row that is too long for the list, and every
/// row of a thin box, is found from the cells again instead: slower, but never wrong.
template <class Real>
struct Neighbours {
  int particles;
  CellGrid grid;
  Basis<double> lattice;
  Basis<Real> step_lattice;  ///< for differences of fixed-point sites
  const Site<Real>* sites;
  const int* starts;
  int capacity;  ///< a multiple of four; zero in a thin box
  int* counts;
  int4* list;  ///< [capacity / 4][particles], so that a warp reads it in one piece

  /// Calls visit(j, separation, real) for every pair of row i, and for some padding.
  template <class Visit>
  __device__ __forceinline__ void for_each(int i, Real range_squared, Visit visit) const {
    const Site<Real> self = load(sites + i);
    const int count = capacity > 0 ? counts[i] : 1;
    if (count <= capacity) {
      for (int n = 0; n < count; n += 4) {
        const int4 four = __ldcs(list + static_cast<std::size_t>(n / 4) * particles + i);
        const int partners[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          const Vec3<Real> d = step_lattice.combine(self.steps_to(load(sites + partners[k])));
          visit(partners[k], d, n + k < count);
        }
      }
      return;
    }
    grid.for_each_run(self.cell(grid.cells), starts, [&](int begin, int end, Vec3i image) {
      const Vec3d origin = self.fraction() - image.as<double>();
#pragma unroll 1
      for (int j = begin; j < end; ++j) {
        const auto d = lattice.combine(sites[j].fraction() - origin).template as<Real>();
        if (dot(d, d) < range_squared) visit(j, d, true);
      }
    });
  }
};

/// Fills the list, and raises `*longest` to the longest row that did not fit.
template <class Real>
__global__ void __launch_bounds__(kNearThreads)
    find_neighbours(Neighbours<Real> near, Real range_squared, int* longest) {
  const int i = thread_index();
  if (i >= near.particles) return;
  const Site<Real> self = load(near.sites + i);
  int4* slot = near.list + i;
  int4 four{i, i, i, i};
  int count = 0;
  near.grid.for_each_run(self.cell(near.grid.cells), near.starts, [&](int begin, int end, Vec3i) {
#pragma unroll 2
    for (int j = begin; j < end; ++j) {
      const Vec3<Real> d = near.step_lattice.combine(self.steps_to(load(near.sites + j)));
      if (dot(d, d) >= range_squared) continue;
      four = {j, four.x, four.y, four.z};
      if (++count % 4 == 0 && count <= near.capacity) {
        *slot = four;
        slot += near.particles;
      }
    }
  });
  near.counts[i] = count;
  if (count > near.capacity) {
    atomicMax(longest, count);
  } else if (count % 4 != 0) {
    *slot = four;  // the newest come first, and the rest are masked
  }
}

/// The sums of one Lanczos step, for each column.
struct StepSums {
  double norm[kWidestGroup];
  double rayleigh[kWidestGroup];
};

template <class Real, int C>
__device__ __forceinline__ void add_dots(const Row<Real, C>& a, const Row<Real, C>& b,
                                         double* totals) {
#pragma unroll
  for (int c = 0; c < C; ++c)
    add_block_sum<kNearThreads>(dot(a.column[c], b.column[c]), totals + c);
}

/// out = A in. Adds in . out to `rayleigh` unless that is null.
template <class Real, int C>
__global__ void __launch_bounds__(kNearThreads)
    near_product(const __grid_constant__ Neighbours<Real> near,
                 const __grid_constant__ RpyPair<Real> pair, const Row<Real, C>* in,
                 Row<Real, C>* out, double* rayleigh) {
  const int i = thread_index();
  Row<Real, C> sum{};
  Row<Real, C> own{};
  if (i < near.particles) {
    near.for_each(i, pair.cutoff_squared, [&](int j, Vec3<Real> d, bool real) {
      const Row<Real, C> f = load(in + j);
      const PairTensor<Real> computed = pair(dot(d, d));
      const PairTensor<Real> tensor = real ? computed : PairTensor<Real>{};
#pragma unroll
      for (int c = 0; c < C; ++c) sum.column[c] += tensor.times(d, f.column[c]);
    });
    out[i] = sum;
    own = load(in + i);
  }
  if (rayleigh != nullptr) add_dots(own, sum, rayleigh);
}

template <class Real, int C>
__global__ void sort_forces(const Site<Real>* sites, ConstBlock forces, double scale,
                            Row<Real, C>* out) {
  const int i = thread_index();
  if (i >= forces.particles) return;
  Row<Real, C> row{};
#pragma unroll
  for (int c = 0; c < C; ++c) {
    if (c < forces.columns) row.column[c] = (scale * forces(c, sites[i].id)).template as<Real>();
  }
  out[i] = row;
}

template <class Real, int C>
__global__ void draw_normals(const Site<Real>* sites, int particles, NormalSource source,
                             int columns, Row<Real, C>* out, StepSums* sums) {
  const int i = thread_index();
  Row<Real, C> row{};
  if (i < particles) {
#pragma unroll
    for (int c = 0; c < C; ++c) {
      if (c < columns) row.column[c] = source.skipping(c).draw<Real>(sites[i].id).first_three();
    }
    out[i] = row;
  }
  add_dots(row, row, sums->norm);
}

/// Turns `next` from A q_j into q_{j+1}. `sums` is step j's; `previous` is null in the first step.
template <class Real, int C>
__global__ void lanczos_update(int particles, const Row<Real, C>* previous,
                               const Row<Real, C>* current, Row<Real, C>* next, StepSums* sums) {
  __shared__ Vec3<Real> factors[C];
  if (const int c = threadIdx.x; c < C) {
    const auto update = LanczosUpdate::of(sums->norm[c], sums->rayleigh[c],
                                          previous != nullptr ? sums[-1].norm[c] : 0);
    factors[c] = Vec3d{update.product, update.current, update.previous}.as<Real>();
  }
  const int i = thread_index();
  Row<Real, C> row{};
  Row<Real, C> now{};
  Row<Real, C> before{};
  if (i < particles) {
    row = next[i];
    now = load(current + i);
    if (previous != nullptr) before = load(previous + i);
  }
  __syncthreads();
#pragma unroll
  for (int c = 0; c < C; ++c) {
    row.column[c] = factors[c].x * row.column[c] + factors[c].y * now.column[c] +
                    factors[c].z * before.column[c];
  }
  if (i < particles) next[i] = row;
  add_dots(row, row, sums[1].norm);
}

/// A weighted sum of vectors, few enough to travel as a kernel's parameter.
template <class Real, int C>
struct Combination {
  static constexpr int kMostTerms = 16;

  int terms = 0;
  const Row<Real, C>* vector[kMostTerms];
  Real weight[kMostTerms][C];
};

/// Writes the combination to `result` in input order, or adds it to what is there.
template <class Real, int C>
__global__ void combine_unsorted(const __grid_constant__ Combination<Real, C> combination,
                                 const Site<Real>* sites, bool add, Block result) {
  const int i = thread_index();
  if (i >= result.particles) return;
  Row<Real, C> sum{};
  for (int j = 0; j < combination.terms; ++j) {
    const Row<Real, C> row = load(combination.vector[j] + i);
#pragma unroll
    for (int c = 0; c < C; ++c) sum.column[c] += combination.weight[j][c] * row.column[c];
  }
#pragma unroll
  for (int c = 0; c < C; ++c) {
    if (c >= result.columns) break;
    Vec3d& out = result(c, sites[i].id);
    out = sum.column[c].template as<double>() + (add ? out : Vec3d{});
  }
}

}  // namespace perrin::gpu
