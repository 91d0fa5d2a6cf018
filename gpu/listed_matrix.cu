#include <optional>

#include "gpu/large_entries.cuh"

// One thread for each particle, in sorted order. Only indices are stored: a GPU computes a pair's
// coefficients faster than it could read them.
namespace perrin::gpu {
namespace {

template <class Real, int C, int V, class Pair>
__global__ void __launch_bounds__(kNearThreads)
    near_product(const __grid_constant__ Neighbours<Real> near, const __grid_constant__ Pair pair,
                 const Real* radii, Operands<Real, C, V> vectors) {
  const int i = thread_index();
  Row<Real, C> sum[V]{};
  Row<Real, C> own{};
  const auto radius = [&](int row) { return Pair::kUsesRadii ? __ldg(radii + row) : Real(1); };
  if (i < near.particles) {
    const Real own_radius = radius(i);
    near.for_each(i, pair.cutoff_squared, [&](int j, Vec3<Real> d, bool real) {
      const PairTensor<Real> computed = pair(dot(d, d), own_radius, radius(j));
      const PairTensor<Real> tensor = real ? computed : PairTensor<Real>{};
#pragma unroll
      for (int v = 0; v < V; ++v) {
        const Row<Real, C> f = load(vectors.in[v] + j);
#pragma unroll
        for (int c = 0; c < C; ++c) sum[v].column[c] += tensor.times(d, f.column[c]);
      }
    });
#pragma unroll
    for (int v = 0; v < V; ++v) vectors.out[v][i] = sum[v];
    own = load(vectors.in[0] + i);
  }
  if (vectors.rayleigh != nullptr) add_dots(own, sum[0], vectors.rayleigh);
}

template <class Real>
__global__ void __launch_bounds__(kNearThreads)
    near_potentials(const __grid_constant__ Neighbours<Real> near,
                    const __grid_constant__ FittedPair<Real> pair, const Real* sources,
                    ScalarResults results) {
  const int i = thread_index();
  if (i >= near.particles) return;
  ScalarSum<Real> sum{};
  near.for_each(i, pair.cutoff_squared, [&](int j, Vec3<Real> d, bool real) {
    const PairTensor<Real> computed = pair(dot(d, d));
    sum.add(real ? computed : PairTensor<Real>{}, d, __ldg(sources + j));
  });
  results.fields[near.sites[i].id] = sum.field.template as<double>();
  results.potentials[near.sites[i].id] = sum.potential;
}

template <class Real>
__global__ void __launch_bounds__(kNearThreads)
    near_virial(const __grid_constant__ Neighbours<Real> near,
                const __grid_constant__ FittedPair<Real> pair, const Real* sources,
                Symmetric* virial, Adder adder) {
  Symmetric sum{};
  if (const int i = thread_index(); i < near.particles) {
    near.for_each(i, pair.cutoff_squared, [&](int j, Vec3<Real> d, bool real) {
      if (!real) return;
      const auto way = d.template as<double>();
      sum += 0.5 * sources[i] * sources[j] * pair(dot(d, d)).axial * Symmetric::outer(way, way);
    });
  }
  add_block_sums<kNearThreads>(sum, virial, adder);
}

template <class Real>
__global__ void sort_radii(const Site<Real>* sites, int particles, const double* radii,
                           Real* sorted) {
  if (const int i = thread_index(); i < particles)
    sorted[i] = static_cast<Real>(radii[sites[i].id]);
}

template <class Real>
class ListedMatrix final : public NearMatrixOf<Real, ListedMatrix<Real>> {
 public:
  ListedMatrix(const TermSpec& spec, Context& context, Stream& stream)
      : stream_(stream),
        particles_(spec.particles),
        law_(pair_law<Real>(spec)),
        list_(context, list_for(spec)),
        given_radii_(upload<double>(context, signed_radii(spec))),
        radii_(context.memory, given_radii_.size()) {
    if (spec.has_large_spheres()) large_.emplace(spec, context, stream);
  }

  void reshape(const Box& box) override { list_.reshape(box); }

  void set_positions(ConstBlock positions) override {
    list_.make_room(stream_);
    list_.update(stream_, positions);
    if (radii_.size() > 0) {
      launch(sort_radii<Real>, list_.sites(), particles_, given_radii_.data(), radii_.data());
    }
    if (large_) large_->find(list_.cells(), radii_.data());
  }

  RowOrder<Real> order() const override { return {list_.sites()}; }
  const PairList* pair_list() const override {
    return list_.has_nearest_images() && !large_ ? &list_ : nullptr;
  }
  bool can_be_recorded() const override { return !large_; }

  template <int C, int V>
  void product(const Operands<Real, C, V>& vectors) {
    std::visit(
        [&](const auto& pair) {
          launch(near_product<Real, C, V, std::decay_t<decltype(pair)>>, list_.view(), pair,
                 radii_.data(), vectors);
        },
        law_);
    if (large_) large_->add_product(vectors);
  }

  void sum(const Real* sources, ScalarResults results) {
    launch(near_potentials<Real>, list_.view(), std::get<FittedPair<Real>>(law_), sources, results);
  }

  void add_virial(const Real* sources, Symmetric* virial) override {
    launch_summing(stream_, std::span(virial, 1), near_virial<Real>,
                   blocks_for(particles_, kNearThreads), kNearThreads, list_.view(),
                   std::get<FittedPair<Real>>(law_), sources, virial);
  }

 private:
  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, Arguments... arguments) {
    stream_.launch(kernel, blocks_for(particles_, kNearThreads), kNearThreads, arguments...);
  }

  Stream& stream_;
  int particles_;
  PairLaw<Real> law_;
  NeighbourList<Real> list_;
  Buffer<double> given_radii_;
  Buffer<Real> radii_;  ///< in the order of the rows
  std::optional<LargeEntries<Real>> large_;
};

}  // namespace

/// Large spheres search the cells themselves, which must then be fresh.
ListSpec list_for(const TermSpec& spec) {
  return {spec.box, spec.to_fraction, spec.particles, spec.cutoff,
          spec.has_large_spheres() ? 0 : spec.skin};
}

template <class Real>
std::unique_ptr<NearMatrix<Real>> make_listed_matrix(const TermSpec& spec, Context& context,
                                                     Stream& stream) {
  return std::make_unique<ListedMatrix<Real>>(spec, context, stream);
}

template std::unique_ptr<NearMatrix<float>> make_listed_matrix(const TermSpec&, Context&, Stream&);
template std::unique_ptr<NearMatrix<double>> make_listed_matrix(const TermSpec&, Context&, Stream&);

}  // namespace perrin::gpu
