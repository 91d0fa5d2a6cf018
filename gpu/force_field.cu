#include "gpu/neighbour_list.cuh"
#include "gpu/reduce.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

// The second launch bounds keep a thread to 80 registers, or 96 for a list in double precision. The
// rare contact of hard spheres would take about 20 more, and leave the search with fewer warps.
template <bool General>
__global__ void __launch_bounds__(kThreads, General ? 1 : 3)
    evaluate_forces(const __grid_constant__ ForceLaw law, const Site<double>* sites,
                    const int* starts, const Vec3d* positions, Block forces, double* energy) {
  const int i = thread_index();
  ForceAndEnergy result{};
  if (i < forces.particles) {
    result = law.on<General>(i, sites, starts, positions);
    forces.data[sites[i].id] = result.force;
  }
  if (energy != nullptr) add_block_sum<kThreads>(result.energy, energy);
}

template <bool General>
__global__ void __launch_bounds__(kThreads)
    evaluate_external(const __grid_constant__ ForceLaw law, const Vec3d* positions, Block forces,
                      double* energy) {
  const int i = thread_index();
  ForceAndEnergy result{};
  if (i < forces.particles) {
    result = law.external<General>(i, positions);
    forces.data[i] = result.force;
  }
  if (energy != nullptr) add_block_sum<kThreads>(result.energy, energy);
}

/// Few of the listed pairs touch. A rough test leaves only those to the law.
template <class Real, bool General>
__global__ void __launch_bounds__(kNearThreads, General             ? 1
                                                : sizeof(Real) == 4 ? 6
                                                                    : 5)
    evaluate_listed(const __grid_constant__ ForceLaw law,
                    const __grid_constant__ Neighbours<Real> near, Real range_squared,
                    const Vec3d* positions, Vec3d* forces, double* energy) {
  const int i = thread_index();
  ForceAndEnergy result{};
  if (i < near.particles) {
    const auto id = near.sites[i].id;
    result = law.external<General>(id, positions);
    near.for_each(i, range_squared, [&](int j, Vec3<Real> /*way*/, bool real) {
      if (real && j != i) law.add_nearest_contact<General>(id, near.sites[j].id, positions, result);
    });
    forces[id] = result.force;
  }
  if (energy != nullptr) add_block_sum<kNearThreads>(result.energy, energy);
}

/// A warp for each large sphere.
__global__ void __launch_bounds__(kThreads)
    add_large_contacts(const __grid_constant__ ForceLaw law, const Site<double>* sites,
                       const int* starts, const Vec3d* positions, Vec3d* forces, double* energy) {
  double own_energy = 0;
  if (const int n = thread_index() / 32; n < law.large_count) {
    const std::size_t id = law.large[n];
    law.for_each_contact_of_large(id, sites, starts, positions, threadIdx.x % 32, 32,
                                  [&](std::size_t j, ForceAndEnergy contact, bool mirrored) {
                                    for (int axis = 0; axis < 3; ++axis) {
                                      atomicAdd(&forces[id][axis], contact.force[axis]);
                                      if (mirrored)
                                        atomicAdd(&forces[j][axis], -contact.force[axis]);
                                    }
                                    own_energy += (mirrored ? 2 : 1) * contact.energy;
                                  });
  }
  if (energy != nullptr) add_block_sum<kThreads>(own_energy, energy);
}

class ExternalForceField final : public ForceField {
 public:
  ExternalForceField(Context& context, const ForceLaw& law) : stream_(context.main), law_(law) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    stream_.launch(law_.general ? evaluate_external<true> : evaluate_external<false>,
                   blocks_for(forces.particles), kThreads, law_, positions.data, forces, energy);
  }

 private:
  Stream& stream_;
  ForceLaw law_;
};

/// Pair forces, which use the near half's list whenever they are offered it.
class PairForceField : public ForceField {
 public:
  PairForceField(Context& context, const ForceLaw& law) : stream_(context.main), law_(law) {}

  void evaluate_with(const PairList& pairs, ConstBlock positions, Block forces) final {
    if (const auto* single = dynamic_cast<const NeighbourList<float>*>(&pairs)) {
      return sum_over(*single, positions, forces, nullptr);
    }
    sum_over(dynamic_cast<const NeighbourList<double>&>(pairs), positions, forces, nullptr);
  }

 protected:
  template <class Real>
  void sum_over(const NeighbourList<Real>& list, ConstBlock positions, Block forces,
                double* energy) {
    const auto range = static_cast<Real>(law_.rough_range() / list.unit());
    stream_.launch(law_.general ? evaluate_listed<Real, true> : evaluate_listed<Real, false>,
                   blocks_for(forces.particles, kNearThreads), kNearThreads, law_, list.view(),
                   range * range, positions.data, forces.data, energy);
  }

  Stream& stream_;
  ForceLaw law_;
};

class ListedForceField final : public PairForceField {
 public:
  ListedForceField(Context& context, const ForceLaw& law, const ListSpec& spec)
      : PairForceField(context, law), list_(context, spec) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    // The energy is asked for between steps, while a recording may still be in use.
    if (energy == nullptr) list_.make_room(stream_);
    list_.update(stream_, positions);
    sum_over(list_, positions, forces, energy);
  }

 private:
  NeighbourList<float> list_;
};

class CellForceField final : public PairForceField {
 public:
  CellForceField(Context& context, const ForceLaw& law, int particles)
      : PairForceField(context, law), binning_(context, particles, {law.grid.cells}) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    binning_.sort(stream_, positions, law_.to_fraction);
    stream_.launch(law_.general ? evaluate_forces<true> : evaluate_forces<false>,
                   blocks_for(forces.particles), kThreads, law_, binning_.sites(),
                   binning_.starts(), positions.data, forces, energy);
    if (law_.large_count == 0) return;
    stream_.launch(add_large_contacts, blocks_for(law_.large_count, kThreads / 32), kThreads, law_,
                   binning_.sites(), binning_.starts(), positions.data, forces.data, energy);
  }

 private:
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
