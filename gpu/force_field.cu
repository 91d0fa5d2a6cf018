#include "gpu/binning.cuh"
#include "gpu/reduce.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

__global__ void __launch_bounds__(kThreads)
    evaluate_forces(const __grid_constant__ ForceLaw law, const Site<double>* sites,
                    const int* starts, const Vec3d* positions, Block forces, double* energy) {
  const int i = thread_index();
  ForceAndEnergy result{};
  if (i < forces.particles) {
    result = law.on(i, sites, starts, positions);
    forces.data[sites[i].id] = result.force;
  }
  if (energy != nullptr) add_block_sum<kThreads>(result.energy, energy);
}

__global__ void __launch_bounds__(kThreads)
    evaluate_external(const __grid_constant__ ForceLaw law, const Vec3d* positions, Block forces,
                      double* energy) {
  const int i = thread_index();
  ForceAndEnergy result{};
  if (i < forces.particles) {
    result = law.external(i, positions);
    forces.data[i] = result.force;
  }
  if (energy != nullptr) add_block_sum<kThreads>(result.energy, energy);
}

class ExternalForceField final : public ForceField {
 public:
  ExternalForceField(Context& context, const ForceLaw& law) : stream_(context.main), law_(law) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    stream_.launch(evaluate_external, blocks_for(forces.particles), kThreads, law_, positions.data,
                   forces, energy);
  }

 private:
  Stream& stream_;
  ForceLaw law_;
};

class CellForceField final : public ForceField {
 public:
  CellForceField(Context& context, const ForceLaw& law, int particles)
      : stream_(context.main), law_(law), binning_(context.memory, particles, {law.grid.cells}) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    binning_.sort(stream_, positions, law_.to_fraction);
    stream_.launch(evaluate_forces, blocks_for(forces.particles), kThreads, law_, binning_.sites(),
                   binning_.starts(), positions.data, forces, energy);
  }

 private:
  Stream& stream_;
  ForceLaw law_;
  Binning<double> binning_;
};

}  // namespace

std::unique_ptr<ForceField> make_force_field(Context& context, const ForceLaw& law, int particles) {
  if (law.range == 0) return std::make_unique<ExternalForceField>(context, law);
  return std::make_unique<CellForceField>(context, law, particles);
}

}  // namespace perrin::gpu
