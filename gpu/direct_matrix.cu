#include "core/ewald/pair_law.hpp"
#include "gpu/near_matrix.cuh"

// All pairs in open space. A block takes the sources a tile at a time, through shared memory. Each
// row has several lanes, so that a few thousand rows fill the card.
namespace perrin::gpu {
namespace {

constexpr int kLanesPerRow = 8;
constexpr int kRowsPerBlock = kNearThreads / kLanesPerRow;

template <class Real>
__global__ void place_points(ConstBlock positions, double per_unit, const double* radii,
                             OpenPoint<Real>* points) {
  const int i = thread_index();
  if (i >= positions.particles) return;
  points[i] = OpenPoint<Real>::at(per_unit * (positions.data[i] - positions.data[0]),
                                  radii != nullptr ? radii[i] : 1);
}

__device__ __forceinline__ int own_row() { return thread_index() / kLanesPerRow; }
__device__ __forceinline__ bool leads_row(int particles) {
  return threadIdx.x % kLanesPerRow == 0 && own_row() < particles;
}

/// The row's first lane gets the sum over its lanes.
template <class Real>
__device__ __forceinline__ void sum_lanes(Real& value) {
#pragma unroll
  for (int distance = kLanesPerRow / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0U, value, distance);
  }
}

/// Calls visit(own point, other point, its source) for this lane's share of the pairs.
template <class Real, class Fetch, class Visit>
__device__ __forceinline__ void for_each_source(const OpenPoint<Real>* points, int particles,
                                                Fetch source_of, Visit visit) {
  __shared__ OpenPoint<Real> tile[kNearThreads];
  __shared__ decltype(source_of(0)) sources[kNearThreads];
  const OpenPoint<Real> own = points[min(own_row(), particles - 1)];
  for (int first = 0; first < particles; first += kNearThreads) {
    const int count = min(kNearThreads, particles - first);
    __syncthreads();
    if (const int j = threadIdx.x; j < count) {
      tile[j] = points[first + j];
      sources[j] = source_of(first + j);
    }
    __syncthreads();
#pragma unroll 4
    for (int j = threadIdx.x % kLanesPerRow; j < count; j += kLanesPerRow) {
      visit(own, tile[j], sources[j]);
    }
  }
}

template <class Real, int C, int V>
struct Rows {
  Row<Real, C> of[V];
};

template <class Real, int C, int V>
__global__ void __launch_bounds__(kNearThreads)
    direct_product(const OpenPoint<Real>* points, int particles, Operands<Real, C, V> vectors) {
  Rows<Real, C, V> sum{};
  const auto source_of = [&](int j) {
    Rows<Real, C, V> rows;
#pragma unroll
    for (int v = 0; v < V; ++v) rows.of[v] = load(vectors.in[v] + j);
    return rows;
  };
  for_each_source(points, particles, source_of,
                  [&](const auto& own, const auto& other, const Rows<Real, C, V>& f) {
                    const Vec3<Real> d = own.way_to(other);
                    const auto tensor = own.mobility_with(other, dot(d, d));
#pragma unroll
                    for (int k = 0; k < V * C; ++k) {
                      sum.of[k / C].column[k % C] += tensor.times(d, f.of[k / C].column[k % C]);
                    }
                  });
#pragma unroll
  for (int k = 0; k < 3 * V * C; ++k) sum_lanes(sum.of[k / 3 / C].column[k / 3 % C][k % 3]);
  Row<Real, C> own{};
  if (leads_row(particles)) {
#pragma unroll
    for (int v = 0; v < V; ++v) vectors.out[v][own_row()] = sum.of[v];
    own = load(vectors.in[0] + own_row());
  }
  if (vectors.rayleigh != nullptr) add_dots(own, sum.of[0], vectors.rayleigh);
}

template <class Real, bool Screened>
__global__ void __launch_bounds__(kNearThreads)
    direct_potentials(const OpenPoint<Real>* points, int particles, CoulombPair<Real> pair,
                      const Real* sources, ScalarResults results) {
  ScalarSum<Real> sum{};
  for_each_source(
      points, particles, [&](int j) { return sources[j]; },
      [&](const auto& own, const auto& other, Real source) {
        const Vec3<Real> d = own.way_to(other);
        sum.add(pair.template at<Screened>(dot(d, d)), d, source);
      });
  sum_lanes(sum.potential);
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) sum_lanes(sum.field[axis]);
  if (!leads_row(particles)) return;
  results.fields[own_row()] = sum.field.template as<double>();
  results.potentials[own_row()] = sum.potential;
}

template <class Real>
class DirectMatrix final : public NearMatrixOf<Real, DirectMatrix<Real>> {
 public:
  DirectMatrix(const TermSpec& spec, Context& context, Stream& stream)
      : stream_(stream),
        particles_(spec.particles),
        per_unit_(1 / spec.unit),
        coulomb_(coulomb_pair<Real>(spec)),
        radii_(upload<double>(context, signed_radii(spec))),
        points_(context.memory, spec.particles) {}

  void set_positions(ConstBlock positions) override {
    stream_.launch(place_points<Real>, blocks_for(particles_), kThreads, positions, per_unit_,
                   radii_.data(), points_.data());
  }

  RowOrder<Real> order() const override { return {nullptr}; }

  template <int C, int V>
  void product(const Operands<Real, C, V>& vectors) {
    stream_.launch(direct_product<Real, C, V>, blocks_for(particles_, kRowsPerBlock), kNearThreads,
                   points_.data(), particles_, vectors);
  }

  void sum(const Real* sources, ScalarResults results) {
    const auto kernel =
        coulomb_.screening > 0 ? direct_potentials<Real, true> : direct_potentials<Real, false>;
    stream_.launch(kernel, blocks_for(particles_, kRowsPerBlock), kNearThreads, points_.data(),
                   particles_, coulomb_, sources, results);
  }

 private:
  Stream& stream_;
  int particles_;
  double per_unit_;
  CoulombPair<Real> coulomb_;
  Buffer<double> radii_;
  Buffer<OpenPoint<Real>> points_;
};

}  // namespace

template <class Real>
std::unique_ptr<NearMatrix<Real>> make_direct_matrix(const TermSpec& spec, Context& context,
                                                     Stream& stream) {
  return std::make_unique<DirectMatrix<Real>>(spec, context, stream);
}

template std::unique_ptr<NearMatrix<float>> make_direct_matrix(const TermSpec&, Context&, Stream&);
template std::unique_ptr<NearMatrix<double>> make_direct_matrix(const TermSpec&, Context&, Stream&);

}  // namespace perrin::gpu
