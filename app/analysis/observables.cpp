#include "app/analysis/observables.hpp"

#include <algorithm>
#include <array>

namespace perrin {
namespace {

constexpr std::array<const char*, kEnergyKinds> kEnergyNames{"pair",     "bond",    "angle",
                                                             "dihedral", "coulomb", "external"};
constexpr std::array<const char*, Symmetric::kComponents> kComponentNames{"xx", "yy", "zz",
                                                                          "xy", "xz", "yz"};
/// Few and long, since these follow the structure, which forgets slowly.
constexpr std::size_t kBlocksInStage = 16;

}  // namespace

Symmetric particle_stress(const Symmetric& virial, const Box& box, std::size_t particles,
                          double kT) {
  return -1 / box.volume() * (Symmetric::isotropic(static_cast<double>(particles) * kT) + virial);
}

Observables::Observables(const System& system)
    : particles_(system.positions.size()), sizes_(system), names_{"potential_energy"} {
  for (const std::string kind : kEnergyNames) names_.push_back(kind + "_energy");
  const std::string tensor = system.box.is_open() ? "virial_" : "stress_";
  for (const char* component : kComponentNames) names_.push_back(tensor + component);
  std::ranges::copy(sizes_.names(), std::back_inserter(names_));
}

std::vector<double> Observables::measure(Simulation& simulation, double kT) const {
  const Tally tally = simulation.tally();
  const Box box = simulation.box();
  const Symmetric tensor =
      box.is_open() ? tally.virial : particle_stress(tally.virial, box, particles_, kT);
  std::vector<double> values{tally.potential_energy()};
  std::ranges::copy(tally.energy, std::back_inserter(values));
  std::ranges::copy(tensor.component, std::back_inserter(values));
  if (values.size() < names_.size())
    std::ranges::copy(sizes_.measure(box, simulation.positions()), std::back_inserter(values));
  for (double& value : values) value += 0.0;  // turns -0 into 0
  return values;
}

TimeAverages::TimeAverages(std::span<const std::string> names, std::uint64_t steps)
    : names_(names), steps_(steps), blocks_(names.size(), std::vector<BlockSum>(kBlocksInStage)) {}

void TimeAverages::add(std::uint64_t step, std::span<const double> values) {
  if (step == 0) return;
  const double share = static_cast<double>(step - 1) / static_cast<double>(steps_);
  const std::size_t block =
      std::min(kBlocksInStage - 1, static_cast<std::size_t>(share * kBlocksInStage));
  for (std::size_t n = 0; n < values.size(); ++n) {
    blocks_[n][block].sum += values[n];
    ++blocks_[n][block].samples;
  }
}

std::vector<Average> TimeAverages::result() const {
  std::vector<Average> averages;
  for (std::size_t n = 0; n < names_.size(); ++n) {
    const Estimate mean = mean_of_blocks(blocks_[n]);
    if (mean.blocks > 0) averages.push_back({mean, names_[n]});
  }
  return averages;
}

}  // namespace perrin
