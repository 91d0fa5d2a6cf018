#include <type_traits>

#include "gpu/neighbour_list.cuh"
#include "gpu/reduce.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

/// Where a kernel's sums go: forces by particle, or else one tally.
struct Results {
  Vec3d* forces;
  Tally* total;
  Adder adder = {};  ///< of the tally, or of the forces of large spheres

  template <bool General>
  __device__ void keep(std::size_t id, const Push<General>& sum) const {
    forces[id] = sum.force;
  }
  __device__ void keep(std::size_t /*id*/, const Tally& /*sum*/) const {}

  /// Every thread of the block must call it.
  template <int Threads, class Sum>
  __device__ void finish(const Sum& sum) const {
    if constexpr (std::is_same_v<Sum, Tally>) {
#pragma unroll
      for (int kind = 0; kind < kEnergyKinds; ++kind)
        add_block_sum<Threads>(sum.energy[kind], &total->energy[kind], adder);
      add_block_sums<Threads>(sum.virial, &total->virial, adder);
    }
  }
};

// The second launch bounds keep a thread to 80 registers, or 96 for a list in double precision. The
// rare contact of hard spheres would take about 20 more, and leave the search with fewer warps.
template <class Sum>
__global__ void __launch_bounds__(kThreads, Sum::kGeneral ? 1 : 3)
    sum_over_cells(const __grid_constant__ ForceLaw law, const Site<double>* sites,
                   const int* starts, ConstBlock positions, Results results) {
  Sum sum{};
  if (const int i = thread_index(); i < positions.particles) {
    law.add_all(i, sites, starts, positions.data, sum);
    results.keep(sites[i].id, sum);
  }
  results.finish<kThreads>(sum);
}

template <class Sum>
__global__ void __launch_bounds__(kThreads)
    sum_external(const __grid_constant__ ForceLaw law, ConstBlock positions, Results results) {
  Sum sum{};
  if (const int i = thread_index(); i < positions.particles) {
    law.add_external(i, positions.data, sum);
    results.keep(i, sum);
  }
  results.finish<kThreads>(sum);
}

/// Few of the listed pairs touch. A rough test leaves only those to the law.
template <class Real, class Sum>
__global__ void __launch_bounds__(kNearThreads, Sum::kGeneral       ? 1
                                                : sizeof(Real) == 4 ? 6
                                                                    : 5)
    sum_over_list(const __grid_constant__ ForceLaw law,
                  const __grid_constant__ Neighbours<Real> near, Real range_squared,
                  const Vec3d* positions, Results results) {
  Sum sum{};
  if (const int i = thread_index(); i < near.particles) {
    const auto id = near.sites[i].id;
    law.add_external(id, positions, sum);
    near.for_each(i, range_squared, [&](int j, Vec3<Real> /*way*/, bool real) {
      if (real && j != i) law.add_nearest_contact(id, near.sites[j].id, positions, sum);
    });
    results.keep(id, sum);
  }
  results.finish<kNearThreads>(sum);
}

/// A warp for each large sphere.
__global__ void __launch_bounds__(kThreads)
    push_large(const __grid_constant__ ForceLaw law, const Site<double>* sites, const int* starts,
               const Vec3d* positions, Results results) {
  const int n = thread_index() / 32;
  if (n >= law.large_count) return;
  const std::size_t id = law.large[n];
  law.for_each_contact_of_large<Push<true>>(
      id, sites, starts, positions, threadIdx.x % 32, 32,
      [&](std::size_t j, Push<true> contact, bool mirrored) {
        for (int axis = 0; axis < 3; ++axis) {
          results.adder.add(&results.forces[id][axis], contact.force[axis]);
          if (mirrored) results.adder.add(&results.forces[j][axis], -contact.force[axis]);
        }
      });
}

__global__ void __launch_bounds__(kThreads)
    tally_large(const __grid_constant__ ForceLaw law, const Site<double>* sites, const int* starts,
                const Vec3d* positions, Results results) {
  const int n = thread_index() / 32;
  results.finish<kThreads>(n < law.large_count ? law.tally_of_large(law.large[n], sites, starts,
                                                                    positions, threadIdx.x % 32, 32)
                                               : Tally{});
}

class CardForceField : public ForceField {
 public:
  CardForceField(Context& context, const ForceLaw& law) : ForceField(law), stream_(context.main) {}

  void evaluate(ConstBlock positions, Block forces) final {
    sum(positions, {forces.data, nullptr});
  }
  void tally(ConstBlock positions, Tally* total) final {
    add_atomically(stream_, reinterpret_cast<double*>(total), sizeof(Tally) / sizeof(double),
                   kManyTerms, [&](Adder adder) { sum(positions, {nullptr, total, adder}); });
  }

 protected:
  virtual void sum(ConstBlock positions, Results results) = 0;

  /// Calls `launch` with the cheapest kind of sum that gives these results.
  template <class Launch>
  void with_sum(Results results, Launch launch) const {
    if (results.total != nullptr) return launch(Tally{});
    law().general ? launch(Push<true>{}) : launch(Push<false>{});
  }

  Stream& stream_;
};

class ExternalForceField final : public CardForceField {
 public:
  using CardForceField::CardForceField;

 private:
  void sum(ConstBlock positions, Results results) override {
    with_sum(results, [&]<class Sum>(Sum) {
      stream_.launch(sum_external<Sum>, blocks_for(positions.particles), kThreads, law(), positions,
                     results);
    });
  }
};

/// Pair forces, which use the near half's list whenever they are offered it.
class PairForceField : public CardForceField {
 public:
  using CardForceField::CardForceField;

  void evaluate_with(const PairList& pairs, ConstBlock positions, Block forces) final {
    const Results results{forces.data, nullptr};
    if (const auto* single = dynamic_cast<const NeighbourList<float>*>(&pairs)) {
      return sum_over(*single, positions, results);
    }
    sum_over(dynamic_cast<const NeighbourList<double>&>(pairs), positions, results);
  }

 protected:
  template <class Real>
  void sum_over(const NeighbourList<Real>& list, ConstBlock positions, Results results) {
    const auto range = static_cast<Real>(law().rough_range() / list.unit());
    with_sum(results, [&]<class Sum>(Sum) {
      stream_.launch(sum_over_list<Real, Sum>, blocks_for(positions.particles, kNearThreads),
                     kNearThreads, law(), list.view(), range * range, positions.data, results);
    });
  }
};

class ListedForceField final : public PairForceField {
 public:
  ListedForceField(Context& context, const ForceLaw& law, const ListSpec& spec)
      : PairForceField(context, law), list_(context, spec) {}

  void reshape(const Box& box, double strain_since_frozen) override {
    ForceField::reshape(box, strain_since_frozen);
    list_.reshape(box);
  }

 private:
  void sum(ConstBlock positions, Results results) override {
    // A tally is asked for between steps, while a recording may still be in use.
    if (results.total == nullptr) list_.make_room(stream_);
    list_.update(stream_, positions);
    sum_over(list_, positions, results);
  }

  NeighbourList<float> list_;
};

class CellForceField final : public PairForceField {
 public:
  CellForceField(Context& context, const ForceLaw& law, int particles)
      : PairForceField(context, law), binning_(context, particles, {law.grid.cells}) {}

 private:
  void sum(ConstBlock positions, Results results) override {
    binning_.sort(stream_, positions, law().to_fraction);
    with_sum(results, [&]<class Sum>(Sum) {
      stream_.launch(sum_over_cells<Sum>, blocks_for(positions.particles), kThreads, law(),
                     binning_.sites(), binning_.starts(), positions, results);
    });
    if (law().large_count == 0) return;
    const auto for_large = [&](auto kernel, Adder adder) {
      results.adder = adder;
      stream_.launch(kernel, blocks_for(law().large_count, kThreads / 32), kThreads, law(),
                     binning_.sites(), binning_.starts(), positions.data, results);
    };
    if (results.total != nullptr) return for_large(tally_large, results.adder);
    add_atomically(stream_, &results.forces->x, 3 * positions.size(), kManyTerms,
                   [&](Adder adder) { for_large(push_large, adder); });
  }

  Binning<double> binning_;
};

}  // namespace

std::unique_ptr<ForceField> make_force_field(Context& context, const ForceLaw& law, int particles) {
  if (law.range == 0) return std::make_unique<ExternalForceField>(context, law);
  const double unit = law.range / 2;
  const ListSpec spec{Box(law.lattice).scaled(1 / unit), law.to_fraction, particles,
                      law.rough_range() / unit, law.skin / unit};
  if (law.skin > 0 && spec.grid().nearest_image_suffices()) {
    return std::make_unique<ListedForceField>(context, law, spec);
  }
  return std::make_unique<CellForceField>(context, law, particles);
}

}  // namespace perrin::gpu
