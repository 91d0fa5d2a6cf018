#pragma once

#include "core/krylov/lanczos_update.hpp"
#include "core/krylov/root_weights.hpp"
#include "gpu/near_matrix.cuh"
#include "gpu/recording.cuh"

// The near half's work on vectors, with one thread for each row.
namespace perrin::gpu {

/// The vectors that one kernel can combine.
inline constexpr int kMostTerms = 16;
/// Those are the drift, and one more of Lanczos' than it took steps.
inline constexpr int kMostUnattendedSteps = kMostTerms - 2;

/// The sums of one Lanczos step, for each column.
struct StepSums {
  double norm[kWidestGroup];
  double rayleigh[kWidestGroup];
};

/// A group's inputs. Either output may be null, and is then left out.
template <class Real, int C>
struct Inputs {
  int columns;
  ConstBlock forces;
  double scale;
  Row<Real, C>* sorted_forces;
  Noise noise;
  Row<Real, C>* normals;
};

/// Adds the normals' norms to `norms`. That and `factors`, by id, may be null.
template <class Real, int C>
__global__ void sort_inputs(RowOrder<Real> order, const double* factors, int particles,
                            Inputs<Real, C> inputs, double* norms) {
  const int i = thread_index();
  Row<Real, C> normals{};
  if (i < particles) {
    const auto id = order.id(i);
    const double scale = inputs.scale * (factors != nullptr ? factors[id] : 1);
    Row<Real, C> forces{};
#pragma unroll
    for (int c = 0; c < C; ++c) {
      if (c >= inputs.columns) break;
      if (inputs.sorted_forces != nullptr) {
        forces.column[c] = (scale * inputs.forces(c, id)).template as<Real>();
      }
      if (inputs.normals != nullptr) {
        normals.column[c] = inputs.noise.now().skipping(c).template draw<Real>(id).first_three();
      }
    }
    if (inputs.sorted_forces != nullptr) inputs.sorted_forces[i] = forces;
    if (inputs.normals != nullptr) inputs.normals[i] = normals;
  }
  if (norms != nullptr) add_dots(normals, normals, norms);
}

/// Turns `next` from A q_j into q_{j+1}. `sums` is step j's; `previous` is null in the first step.
/// It adds to `norms`, unless that is null.
template <class Real, int C>
__global__ void lanczos_update(int particles, const Row<Real, C>* previous,
                               const Row<Real, C>* current, Row<Real, C>* next,
                               const StepSums* sums, double* norms) {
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
  if (norms != nullptr) add_dots(row, row, norms);
}

template <class Real, int C>
__global__ void dot_rows(int particles, const Row<Real, C>* a, const Row<Real, C>* b,
                         double* totals, Adder adder) {
  const int i = thread_index();
  add_dots(i < particles ? a[i] : Row<Real, C>{}, i < particles ? b[i] : Row<Real, C>{}, totals,
           adder);
}

/// The weights of the Lanczos vectors, as the device found them.
struct FoundWeights {
  double of[kMostTerms][kWidestGroup];
};

/// What LanczosRoot::solve does, with a block for each column and a warp for each number of steps.
/// Whatever it cannot settle halts the replay, and is left to the host.
static __global__ void __launch_bounds__(32 * kMostUnattendedSteps)
    find_weights(const StepSums* sums, int most_steps, double tolerance, FoundWeights* found,
                 Replay* replay) {
  __shared__ double norm[kMostTerms];
  __shared__ double rayleigh[kMostTerms];
  __shared__ double scratch[kMostUnattendedSteps][root_scratch_size(kMostUnattendedSteps)];
  __shared__ double weights[kMostUnattendedSteps][kMostTerms];
  __shared__ RootVerdict verdicts[kMostUnattendedSteps];
  const int column = blockIdx.x;
  const int j = threadIdx.x;
  if (j <= most_steps) {
    norm[j] = sums[j].norm[column];
    rayleigh[j] = sums[j].rayleigh[column];
  }
  __syncthreads();
  if (const int w = j / 32; j % 32 == 0) {
    verdicts[w] = root_weights(norm, rayleigh, w + 1, tolerance, scratch[w], weights[w]).verdict;
  }
  __syncthreads();
  if (j > most_steps) return;
  int steps = 1;
  while (steps < most_steps && verdicts[steps - 1] == RootVerdict::kInaccurate) ++steps;
  found->of[j][column] = j <= steps ? weights[steps - 1][j] : 0;
  if (j == 0 && verdicts[steps - 1] != RootVerdict::kAccurate) replay->halted = true;
}

/// A weighted sum of vectors, few enough to travel as a kernel's parameter.
template <class Real, int C>
struct Combination {
  int terms = 0;
  const Row<Real, C>* vector[kMostTerms];
  Real weight[kMostTerms][C];
  int found_terms = 0;  ///< the first ones, whose weights are also multiplied by `found`
  const FoundWeights* found;
};

/// Writes the combination to `result` in input order, or adds it to what is there.
template <class Real, int C>
__global__ void combine_unsorted(const __grid_constant__ Combination<Real, C> combination,
                                 RowOrder<Real> order, const double* factors, bool add,
                                 Block result) {
  const int i = thread_index();
  if (i >= result.particles) return;
  Row<Real, C> sum{};
  for (int j = 0; j < combination.terms; ++j) {
    const Row<Real, C> row = load(combination.vector[j] + i);
#pragma unroll
    for (int c = 0; c < C; ++c) {
      Real weight = combination.weight[j][c];
      if (j < combination.found_terms && c < result.columns) {
        weight *= static_cast<Real>(combination.found->of[j][c]);
      }
      // A vector beyond the last that counts may be noise, or not finite.
      if (weight != 0) sum.column[c] += weight * row.column[c];
    }
  }
  const auto id = order.id(i);
  const double factor = factors != nullptr ? factors[id] : 1;
#pragma unroll
  for (int c = 0; c < C; ++c) {
    if (c >= result.columns) break;
    Vec3d& out = result(c, id);
    out = factor * sum.column[c].template as<double>() + (add ? out : Vec3d{});
  }
}

}  // namespace perrin::gpu
