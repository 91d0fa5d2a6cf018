#pragma once

#include <type_traits>

#include "core/math/spline.hpp"
#include "gpu/binning.cuh"
#include "gpu/reduce.cuh"

// Spreading and gathering give each block a tile of the mesh, with its halo, in shared memory. P
// neighbouring lanes share a particle, one for each z of its stencil, so they touch P banks.
namespace perrin::gpu {

/// A field, as [component][x][y][z], with rows long enough for their own transform.
template <class Real>
struct MeshView {
  Vec3i size;
  Real* data;

  PERRIN_PORTABLE int row_size() const { return 2 * (size.z / 2 + 1); }
  PERRIN_PORTABLE std::size_t component_size() const {
    return static_cast<std::size_t>(size.x) * size.y * row_size();
  }
  /// A mixture's second vector field.
  MeshView second() const { return {size, data + 3 * component_size()}; }
};

/// Tiles are as large as lets order 8 fit the 48 KiB that every card gives a block.
template <class Real>
PERRIN_PORTABLE Bins tiles_of(Vec3i mesh) {
  return {mesh, sizeof(Real) == 4 ? Vec3i{3, 3, 3} : Vec3i{2, 2, 3}};
}

template <class Real, int P>
struct alignas(2 * sizeof(Real)) StencilWeights {
  Real x[P], y[P], z[P];

  static __device__ __forceinline__ StencilWeights at(Vec3<Real> t) {
    StencilWeights weights;
    spline_weights<Real, P>(t.x, weights.x);
    spline_weights<Real, P>(t.y, weights.y);
    spline_weights<Real, P>(t.z, weights.z);
    return weights;
  }
};

/// Particles sorted by tile.
template <class Real, int P>
struct Stencils {
  const Site<Real>* sites;
  const int* starts;
  StencilWeights<Real, P>* stored;  ///< null to compute the weights on the fly
};

template <class Real, int P>
struct Tile {
  static constexpr int kCellsXY = sizeof(Real) == 4 ? 8 : 4;
  static constexpr int kCellsZ = 8;
  static constexpr int kSideXY = kCellsXY + P - 1;
  static constexpr int kSideZ = kCellsZ + P - 1;
  static constexpr int kPoints = kSideXY * kSideXY * kSideZ;
  static constexpr int kPerWarp = 32 / P;

  /// One lane's share of a particle: a P x P sheet of points at one z.
  struct Sheet {
    Real x[P], y[P], z;
    int corner;

    /// Calls visit(point in the tile, weight).
    template <class Visit>
    __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll
      for (int i = 0; i < P; ++i) {
#pragma unroll
        for (int j = 0; j < P; ++j) visit(corner + (i * kSideXY + j) * kSideZ, x[i] * y[j]);
      }
    }
  };

  static __device__ __forceinline__ int z_lane() { return threadIdx.x % 32 % P; }

  static __device__ __forceinline__ Sheet sheet(const Stencils<Real, P>& stencils, int i,
                                                const Site<Real>& site, Vec3i mesh) {
    Sheet sheet;
    const auto keep = [&](const StencilWeights<Real, P>& weights) {
#pragma unroll
      for (int k = 0; k < P; ++k) {
        sheet.x[k] = weights.x[k];
        sheet.y[k] = weights.y[k];
      }
    };
    if (stencils.stored != nullptr) {
      keep(stencils.stored[i]);
      sheet.z = stencils.stored[i].z[z_lane()];
    } else {
      const auto weights = StencilWeights<Real, P>::at(site.within_cell(mesh));
      keep(weights);
      sheet.z = weights.z[0];
#pragma unroll
      for (int k = 1; k < P; ++k) sheet.z = k == z_lane() ? weights.z[k] : sheet.z;
    }
    const Vec3i cell = site.cell(mesh);
    sheet.corner =
        (cell.x % kCellsXY * kSideXY + cell.y % kCellsXY) * kSideZ + cell.z % kCellsZ + z_lane();
    return sheet;
  }

  /// Calls visit(i, active) for this lane's particles, with all lanes of a warp in step.
  template <class Visit>
  static __device__ __forceinline__ void for_each_particle(int begin, int end, Visit visit) {
    const int slot = threadIdx.x % 32 / P;
    for (int first = begin + threadIdx.x / 32 * kPerWarp; first < end;
         first += kThreads / 32 * kPerWarp) {
      visit(first + slot, slot < kPerWarp && first + slot < end);
    }
  }

  /// Calls visit(point in the tile, its first component in the mesh) for this block's tile.
  template <class Visit>
  static __device__ __forceinline__ void for_each_point(const MeshView<Real>& mesh, Visit visit) {
    const Vec3i tiles = tiles_of<Real>(mesh.size).shape();
    const int x0 = blockIdx.x / (tiles.z * tiles.y) * kCellsXY;
    const int y0 = blockIdx.x / tiles.z % tiles.y * kCellsXY;
    const int z0 = blockIdx.x % tiles.z * kCellsZ;
    // A mesh has at least 8 points a side, so a halo passes its end at most twice.
    const auto wrap = [](int i, int size) { return i - (i >= 2 * size ? 2 : i >= size) * size; };
#pragma unroll 4
    for (int point = threadIdx.x; point < kPoints; point += kThreads) {
      const int x = wrap(x0 + point / (kSideXY * kSideZ), mesh.size.x);
      const int y = wrap(y0 + point / kSideZ % kSideXY, mesh.size.y);
      const int z = wrap(z0 + point % kSideZ, mesh.size.z);
      visit(point, mesh.data + static_cast<std::size_t>(x * mesh.size.y + y) * mesh.row_size() + z);
    }
  }

  template <int C>
  static __device__ __forceinline__ void fill(const MeshView<Real>& mesh, Real* tile) {
    for_each_point(mesh, [&](int point, const Real* in) {
#pragma unroll
      for (int c = 0; c < C; ++c) tile[c * kPoints + point] = __ldg(in + c * mesh.component_size());
    });
    __syncthreads();
  }

  /// A particle's first lane gets the sum over its sheets.
  static __device__ __forceinline__ Real sum_sheets(Real value) {
#pragma unroll
    for (int distance = 1; distance < P; distance *= 2) {
      const Real other = __shfl_down_sync(~0U, value, distance);
      if (z_lane() + distance < P) value += other;
    }
    return value;
  }
  static __device__ __forceinline__ Vec3<Real> sum_sheets(Vec3<Real> u) {
    return {sum_sheets(u.x), sum_sheets(u.y), sum_sheets(u.z)};
  }
};

template <class Real, int P>
__global__ void store_weights(Stencils<Real, P> stencils, int particles, Vec3i mesh) {
  const int i = thread_index();
  if (i >= particles) return;
  stencils.stored[i] = StencilWeights<Real, P>::at(stencils.sites[i].within_cell(mesh));
}

/// What particles put on a mesh, by id: `scale` times C numbers each, and times a weight if
/// they are weighted.
template <class Real, int C, bool Weighted = false>
struct Sources {
  const double* values;
  double scale;
  const Real* weights = nullptr;

  __device__ __forceinline__ Vec3<Real> of(std::size_t id) const {
    const double* own = values + C * id;
    const Vec3d given = C == 1 ? Vec3d{own[0], 0, 0} : Vec3d{own[0], own[1], own[2]};
    return (Weighted ? weights[id] : 1) * (scale * given).template as<Real>();
  }
};

/// Adds to a mesh that starts as zero. Shared memory adds integers natively but floats by retrying,
/// so single precision accumulates in fixed point, scaled to the forces of the tile. Doubles are
/// whole numbers too, so that a tile's sums are the same in any order.
template <class Real, int P, int C, bool Weighted = false>
__global__ void __launch_bounds__(kThreads)
    spread(Stencils<Real, P> stencils, const __grid_constant__ Sources<Real, C, Weighted> sources,
           MeshView<Real> mesh, Adder adder) {
  using T = Tile<Real, P>;
  constexpr bool kFixedPoint = sizeof(Real) == 4;
  using Sum = std::conditional_t<kFixedPoint, int, double>;
  __shared__ Sum tile[C * T::kPoints];
  __shared__ double bound;
  const int begin = stencils.starts[blockIdx.x];
  const int end = stencils.starts[blockIdx.x + 1];
  if (begin == end) return;

  const auto force_on = [&](const Site<Real>& site) { return sources.of(site.id); };
  for (int i = threadIdx.x; i < C * T::kPoints; i += kThreads) tile[i] = 0;
  if (threadIdx.x == 0) bound = 0;
  Real largest = 0;
  for (int i = begin + threadIdx.x; i < end; i += kThreads) {
    const Vec3<Real> f = force_on(stencils.sites[i]);
    largest += std::fmax(std::fabs(f.x), std::fmax(std::fabs(f.y), std::fabs(f.z)));
  }
  add_block_sum<kThreads>(largest, &bound);
  // No weight exceeds (2/3)^3, so no point's sum reaches 2^31 units, or 2^52.
  const auto unit = static_cast<Real>(kFixedPoint ? std::fmax(bound * 0x1p-32, 1e-37)
                                                  : std::fmax(bound * 0x1p-53, 1e-300));

  const Real per_unit = 1 / unit;
  T::for_each_particle(begin, end, [&](int i, bool active) {
    if (!active) return;
    const Site<Real> site = stencils.sites[i];
    const auto sheet = T::sheet(stencils, i, site, mesh.size);
    const Vec3<Real> f = sheet.z * per_unit * force_on(site);
    sheet.for_each([&](int point, Real weight) {
#pragma unroll
      for (int c = 0; c < C; ++c) {
        if constexpr (kFixedPoint) {
          atomicAdd(&tile[c * T::kPoints + point], __float2int_rn(weight * f[c]));
        } else {
          atomicAdd(&tile[c * T::kPoints + point], rint(weight * f[c]));
        }
      }
    });
  });
  __syncthreads();

  T::for_each_point(mesh, [&](int point, Real* out) {
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const Sum sum = tile[c * T::kPoints + point];
      if (sum != 0) adder.add(out + c * mesh.component_size(), unit * static_cast<Real>(sum));
    }
  });
}

/// With weights, by id, it adds that multiple of the field to the result.
template <class Real, int P, bool Weighted = false>
__global__ void __launch_bounds__(kThreads)
    gather(Stencils<Real, P> stencils, MeshView<Real> mesh, const Real* weights, Vec3d* result) {
  using T = Tile<Real, P>;
  __shared__ Real tile[3 * T::kPoints];
  const int begin = stencils.starts[blockIdx.x];
  const int end = stencils.starts[blockIdx.x + 1];
  if (begin == end) return;

  T::template fill<3>(mesh, tile);

  T::for_each_particle(begin, end, [&](int i, bool active) {
    Vec3<Real> u{};
    Site<Real> site{};
    if (active) {
      site = stencils.sites[i];
      const auto sheet = T::sheet(stencils, i, site, mesh.size);
      sheet.for_each([&](int point, Real weight) {
        u += weight *
             Vec3<Real>{tile[point], tile[T::kPoints + point], tile[2 * T::kPoints + point]};
      });
      u = sheet.z * u;
    }
    u = T::sum_sheets(u);
    if (!active || T::z_lane() != 0) return;
    Vec3d& out = result[site.id];
    out = Weighted ? out + (weights[site.id] * u).template as<double>() : u.template as<double>();
  });
}

/// For a scalar mesh. `to_field` is from `field_basis`.
template <class Real, int P>
__global__ void __launch_bounds__(kThreads)
    gather_gradient(Stencils<Real, P> stencils, MeshView<Real> mesh, Basis<Real> to_field,
                    Vec3d* fields, double* potentials) {
  using T = Tile<Real, P>;
  __shared__ Real tile[T::kPoints];
  const int begin = stencils.starts[blockIdx.x];
  const int end = stencils.starts[blockIdx.x + 1];
  if (begin == end) return;
  T::template fill<1>(mesh, tile);

  T::for_each_particle(begin, end, [&](int i, bool active) {
    Real potential = 0;
    Vec3<Real> slope{};
    Site<Real> site{};
    if (active) {
      site = stencils.sites[i];
      const auto sheet = T::sheet(stencils, i, site, mesh.size);
      const Vec3<Real> t = site.within_cell(mesh.size);
      StencilWeights<Real, P> slopes;
      spline_slopes<Real, P>(t.x, slopes.x);
      spline_slopes<Real, P>(t.y, slopes.y);
      spline_slopes<Real, P>(t.z, slopes.z);
      Real z_slope = slopes.z[0];
#pragma unroll
      for (int x = 0; x < P; ++x) {
        Real line = 0;
        Real line_slope = 0;
#pragma unroll
        for (int y = 0; y < P; ++y) {
          const Real value = tile[sheet.corner + (x * T::kSideXY + y) * T::kSideZ];
          line += sheet.y[y] * value;
          line_slope += slopes.y[y] * value;
        }
        potential += sheet.x[x] * line;
        slope.x += slopes.x[x] * line;
        slope.y += sheet.x[x] * line_slope;
        z_slope = x == T::z_lane() ? slopes.z[x] : z_slope;
      }
      slope = {sheet.z * slope.x, sheet.z * slope.y, z_slope * potential};
      potential *= sheet.z;
    }
    potential = T::sum_sheets(potential);
    slope = T::sum_sheets(slope);
    if (!active || T::z_lane() != 0) return;
    fields[site.id] = to_field.combine(slope).template as<double>();
    potentials[site.id] = potential;
  });
}

}  // namespace perrin::gpu
