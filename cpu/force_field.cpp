#include <algorithm>
#include <numeric>
#include <vector>

#include "cpu/binning.hpp"
#include "cpu/contact_kernel.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

/// Adds up what `work(begin, end)` returns, in an order that the threads do not change.
template <class Work>
void sum_over_ranges(int particles, double* energy, Work work) {
  constexpr int kRange = kParticlesPerTask / 4;
  std::vector<double> energies(ranges_in(particles, kRange));
  parallel_ranges(particles, kRange,
                  [&](int begin, int end) { energies[begin / kRange] = work(begin, end); });
  if (energy != nullptr) *energy = std::accumulate(energies.begin(), energies.end(), *energy);
}

template <class Work>
void sum_energies(int particles, double* energy, Work work) {
  sum_over_ranges(particles, energy, [&](int begin, int end) {
    double sum = 0;
    for (int i = begin; i < end; ++i) sum += work(i);
    return sum;
  });
}

/// In an order that the threads do not change.
template <class Real>
void add_large_contacts(const ForceLaw& law, const Binning<Real>& binning, ConstBlock positions,
                        Block forces, double* energy) {
  struct Push {
    std::size_t on;
    ForceAndEnergy amount;
  };
  std::vector<std::vector<Push>> pushes(law.large_count);
  parallel_for(law.large_count, [&](int n) {
    const std::size_t id = law.large[n];
    law.for_each_contact_of_large(
        id, binning.sites(), binning.starts(), positions.data, 0, 1,
        [&](std::size_t j, ForceAndEnergy contact, bool mirrored) {
          pushes[n].push_back({id, contact});
          if (mirrored) pushes[n].push_back({j, {-1.0 * contact.force, contact.energy}});
        });
  });
  for (const auto& of_one : pushes) {
    for (const auto& [on, amount] : of_one) {
      forces.data[on] += amount.force;
      if (energy != nullptr) *energy += amount.energy;
    }
  }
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

class NearestImageForceField final : public ForceField {
 public:
  NearestImageForceField(Memory& memory, const ForceLaw& law, int particles)
      : law_(law),
        binning_(memory, particles, law.grid.cells),
        fractions_(memory, 3 * static_cast<std::size_t>(particles) + kFractionPadding) {
    std::fill_n(&fractions_[fractions_.size() - kFractionPadding], kFractionPadding, 0);
  }

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    binning_.sort(positions, law_.to_fraction);
    const Site<float>* sites = binning_.sites();
    std::uint32_t* x = fractions_.data();
    std::uint32_t* y = x + forces.particles;
    std::uint32_t* z = y + forces.particles;
    parallel_ranges(forces.particles, kParticlesPerTask, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        x[i] = sites[i].x;
        y[i] = sites[i].y;
        z[i] = sites[i].z;
      }
    });
    const SortedSites sorted{sites, binning_.starts(), {x, y, z}};
    sum_over_ranges(forces.particles, energy, [&](int begin, int end) {
      return kernel_(law_, sorted, begin, end, positions.data, forces.data);
    });
    add_large_contacts(law_, binning_, positions, forces, energy);
  }

 private:
  ForceLaw law_;
  Binning<float> binning_;
  Buffer<std::uint32_t> fractions_;
  ContactKernel kernel_ = best_contact_kernel();
};

/// For a box so thin that a particle may touch several images of another.
class ThinBoxForceField final : public ForceField {
 public:
  ThinBoxForceField(Memory& memory, const ForceLaw& law, int particles)
      : law_(law), binning_(memory, particles, law.grid.cells) {}

  void evaluate(ConstBlock positions, Block forces, double* energy) override {
    binning_.sort(positions, law_.to_fraction);
    const Site<double>* sites = binning_.sites();
    sum_energies(forces.particles, energy, [&](int i) {
      const ForceAndEnergy result = law_.on(i, sites, binning_.starts(), positions.data);
      forces.data[sites[i].id] = result.force;
      return result.energy;
    });
    add_large_contacts(law_, binning_, positions, forces, energy);
  }

 private:
  ForceLaw law_;
  Binning<double> binning_;
};

}  // namespace

std::unique_ptr<ForceField> make_force_field(Memory& memory, const ForceLaw& law, int particles) {
  if (law.range == 0) return std::make_unique<ExternalForceField>(law);
  if (law.grid.nearest_image_suffices()) {
    return std::make_unique<NearestImageForceField>(memory, law, particles);
  }
  return std::make_unique<ThinBoxForceField>(memory, law, particles);
}

}  // namespace perrin::cpu
