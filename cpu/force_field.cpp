#include <numeric>
#include <vector>

#include "cpu/binning.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

class CellForceField final : public ForceField {
 public:
  CellForceField(Memory& memory, const ForceLaw& law, int particles)
      : law_(law), binning_(memory, particles, law.grid.cells) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    constexpr int kRange = kParticlesPerTask / 4;
    binning_.sort(positions, law_.to_fraction);
    const Site<double>* sites = binning_.sites();
    std::vector<double> energies(ranges_in(forces.particles, kRange));
    parallel_ranges(forces.particles, kRange, [&](int begin, int end) {
      double sum = 0;
      for (int i = begin; i < end; ++i) {
        __builtin_prefetch(forces.data + sites[i].id, 1);
        const ForceAndEnergy result = law_.on(i, sites, binning_.starts());
        forces.data[sites[i].id] = result.force;
        sum += result.energy;
      }
      energies[begin / kRange] = sum;
    });
    if (energy != nullptr) *energy = std::accumulate(energies.begin(), energies.end(), *energy);
  }

 private:
  ForceLaw law_;
  Binning<double> binning_;
};

}  // namespace

std::unique_ptr<ForceField> make_force_field(Memory& memory, const ForceLaw& law, int particles) {
  return std::make_unique<CellForceField>(memory, law, particles);
}

}  // namespace perrin::cpu
