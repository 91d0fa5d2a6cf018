#include <algorithm>
#include <utility>
#include <vector>

#include "cpu/binning.hpp"
#include "cpu/contact_kernel.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

constexpr int kParticlesInRange = kParticlesPerTask / 4;

/// `of_range(begin, end)` gives each range's.
template <class OfRange>
void add_tallies(int particles, Tally& total, OfRange of_range) {
  total += parallel_sum<Tally>(ranges_in(particles, kParticlesInRange), [&](int range) {
    return of_range(range * kParticlesInRange,
                    std::min(particles, (range + 1) * kParticlesInRange));
  });
}

/// For a field whose `add(i, positions, sum)` adds all that acts on the i-th particle in an order
/// of its own, and returns that particle's id.
template <class Field>
void push_each(const Field& field, ConstBlock positions, Block forces) {
  parallel_ranges(forces.particles, kParticlesInRange, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      Push<true> sum{};
      const std::size_t id = field.add(i, positions.data, sum);
      forces.data[id] = sum.force;
    }
  });
}

template <class Field>
void tally_each(const Field& field, ConstBlock positions, Tally& total) {
  add_tallies(positions.particles, total, [&](int begin, int end) {
    Tally sum{};
    for (int i = begin; i < end; ++i) {
      Tally own{};
      field.add(i, positions.data, own);
      sum += own;
    }
    return sum;
  });
}

/// In an order that the threads do not change.
template <class Real>
void push_large(const ForceLaw& law, const Binning<Real>& binning, ConstBlock positions,
                Block forces) {
  std::vector<std::vector<std::pair<std::size_t, Vec3d>>> pushes(law.large_count);
  parallel_for(law.large_count, [&](int n) {
    const std::size_t id = law.large[n];
    law.for_each_contact_of_large<Push<true>>(
        id, binning.sites(), binning.starts(), positions.data, 0, 1,
        [&](std::size_t j, Push<true> contact, bool mirrored) {
          pushes[n].emplace_back(id, contact.force);
          if (mirrored) pushes[n].emplace_back(j, -1.0 * contact.force);
        });
  });
  for (const auto& of_one : pushes) {
    for (const auto& [on, force] : of_one) forces.data[on] += force;
  }
}

template <class Real>
void tally_large(const ForceLaw& law, const Binning<Real>& binning, ConstBlock positions,
                 Tally& total) {
  total += parallel_sum<Tally>(law.large_count, [&](int n) {
    return law.tally_of_large(law.large[n], binning.sites(), binning.starts(), positions.data, 0,
                              1);
  });
}

class ExternalForceField final : public ForceField {
 public:
  using ForceField::ForceField;

  void evaluate(ConstBlock positions, Block forces) override {
    push_each(*this, positions, forces);
  }
  void tally(ConstBlock positions, Tally* total) override { tally_each(*this, positions, *total); }

  template <class Sum>
  std::size_t add(int i, const Vec3d* positions, Sum& sum) const {
    law().add_external(i, positions, sum);
    return i;
  }
};

class NearestImageForceField final : public ForceField {
 public:
  NearestImageForceField(Memory& memory, const ForceLaw& law, int particles)
      : ForceField(law),
        binning_(memory, particles, law.grid.cells),
        fractions_(memory, 3 * static_cast<std::size_t>(particles) + kFractionPadding) {
    std::fill_n(&fractions_[fractions_.size() - kFractionPadding], kFractionPadding, 0);
  }

  void evaluate(ConstBlock positions, Block forces) override {
    const SortedSites sorted = sort(positions);
    parallel_ranges(forces.particles, kParticlesInRange, [&](int begin, int end) {
      kernels_.push(law(), sorted, begin, end, positions.data, forces.data);
    });
    push_large(law(), binning_, positions, forces);
  }

  void tally(ConstBlock positions, Tally* total) override {
    const SortedSites sorted = sort(positions);
    add_tallies(positions.particles, *total, [&](int begin, int end) {
      return kernels_.tally(law(), sorted, begin, end, positions.data);
    });
    tally_large(law(), binning_, positions, *total);
  }

 private:
  SortedSites sort(ConstBlock positions) {
    binning_.sort(positions, law().to_fraction);
    const Site<float>* sites = binning_.sites();
    std::uint32_t* x = fractions_.data();
    std::uint32_t* y = x + positions.particles;
    std::uint32_t* z = y + positions.particles;
    parallel_ranges(positions.particles, kParticlesPerTask, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        x[i] = sites[i].x;
        y[i] = sites[i].y;
        z[i] = sites[i].z;
      }
    });
    return {sites, binning_.starts(), {x, y, z}};
  }

  Binning<float> binning_;
  Buffer<std::uint32_t> fractions_;
  ContactKernels kernels_ = ContactKernels::best();
};

/// For a box so thin that a particle may touch several images of another.
class ThinBoxForceField final : public ForceField {
 public:
  ThinBoxForceField(Memory& memory, const ForceLaw& law, int particles)
      : ForceField(law), binning_(memory, particles, law.grid.cells) {}

  void evaluate(ConstBlock positions, Block forces) override {
    binning_.sort(positions, law().to_fraction);
    push_each(*this, positions, forces);
    push_large(law(), binning_, positions, forces);
  }

  void tally(ConstBlock positions, Tally* total) override {
    binning_.sort(positions, law().to_fraction);
    tally_each(*this, positions, *total);
    tally_large(law(), binning_, positions, *total);
  }

  template <class Sum>
  std::size_t add(int i, const Vec3d* positions, Sum& sum) const {
    law().add_all(i, binning_.sites(), binning_.starts(), positions, sum);
    return binning_.sites()[i].id;
  }

 private:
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
