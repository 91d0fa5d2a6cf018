#include <numeric>
#include <vector>

#include "cpu/binning.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

/// Adds up what `work(i)` returns for each particle, in an order that the threads do not change.
template <class Work>
void sum_energies(int particles, double* energy, Work work) {
  constexpr int kRange = kParticlesPerTask / 4;
  std::vector<double> energies(ranges_in(particles, kRange));
  parallel_ranges(particles, kRange, [&](int begin, int end) {
    double sum = 0;
    for (int i = begin; i < end; ++i) sum += work(i);
    energies[begin / kRange] = sum;
  });
  if (energy != nullptr) *energy = std::accumulate(energies.begin(), energies.end(), *energy);
}

class ExternalForceField final : public ForceField {
 public:
  explicit ExternalForceField(const ForceLaw& law) : law_(law) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    sum_energies(forces.particles, energy, [&](int i) {
      const ForceAndEnergy result = law_.external(i, positions.data);
      forces.data[i] = result.force;
      return result.energy;
    });
  }

 private:
  ForceLaw law_;
};

class CellForceField final : public ForceField {
 public:
  CellForceField(Memory& memory, const ForceLaw& law, int particles)
      : law_(law), binning_(memory, particles, law.grid.cells) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    binning_.sort(positions, law_.to_fraction);
    const Site<double>* sites = binning_.sites();
    sum_energies(forces.particles, energy, [&](int i) {
      __builtin_prefetch(forces.data + sites[i].id, 1);
      const ForceAndEnergy result = law_.on(i, sites, binning_.starts(), positions.data);
      forces.data[sites[i].id] = result.force;
      return result.energy;
    });
  }

 private:
  ForceLaw law_;
  Binning<double> binning_;
};

}  // namespace

std::unique_ptr<ForceField> make_force_field(Memory& memory, const ForceLaw& law, int particles) {
  if (law.range == 0) return std::make_unique<ExternalForceField>(law);
  return std::make_unique<CellForceField>(memory, law, particles);
}

}  // namespace perrin::cpu
