#include "core/dynamics/forces.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dynamics/advice.hpp"
#include "core/dynamics/force_tables.hpp"

namespace perrin {
namespace {

std::vector<double> radii_of(const System& system) {
  std::vector<double> radii;
  radii.reserve(system.types.size());
  for (const ParticleType& type : system.types) radii.push_back(type.radius);
  return radii;
}

bool has_pair_force(const SimulationSettings& settings) {
  return has_force<Repulsion>(settings.forces) || has_force<HardSpheres>(settings.forces);
}

bool is_hydrodynamic(const SimulationSettings& settings) {
  return settings.hydrodynamics.model == HydrodynamicModel::kRpy;
}

bool needs_frozen_positions(const SimulationSettings& settings) {
  return has_force<HardSpheres>(settings.forces) && is_hydrodynamic(settings) &&
         settings.hydrodynamics.window > 1;
}

struct ListOfContacts {
  double skin;
  int longest_row;
};

/// A list that lasts for about eight steps. None if it would last for hardly two, or if a few large
/// particles would make every row long.
ListOfContacts list_of_contacts(const System& system, const SimulationSettings& settings) {
  constexpr int kLongestRow = 64;
  const auto [smallest, largest] = std::ranges::minmax(radii_of(system));
  const auto particles = static_cast<int>(system.positions.size());
  const double motion = diffusive_step(settings, smallest) / largest;
  const double skin = std::clamp(2 * std::sqrt(8) * farthest_motion(motion, particles), 0.4, 1.5);
  const double density = particles * std::pow(largest, 3) / system.box.volume();
  const int row = usual_longest_row(mean_row(2 + skin, density));
  const bool lasts = motion == 0 || list_lifetime(skin, motion, particles) >= 2;
  return lasts && row <= kLongestRow ? ListOfContacts{skin * largest, row} : ListOfContacts{};
}

}  // namespace

Forces::Forces(Device& device, const System& system, const SimulationSettings& settings)
    : device_(device),
      particles_(static_cast<int>(system.positions.size())),
      between_pairs_(has_pair_force(settings)),
      type_of_(device.upload<int>(system.type_of)),
      radii_(device.upload<double>(radii_of(system))),
      contacts_(device.upload<ContactLaw>(contact_table(system, settings))),
      steady_(device.upload<Vec3d>(steady_forces(system, settings))),
      trap_stiffness_(device.upload<Vec3d>(trap_stiffness(system, settings.forces))),
      anchors_(device.memory()),
      frozen_(device.upload(
          std::span(system.positions).first(needs_frozen_positions(settings) ? particles_ : 0))),
      total_(device.memory()),
      energy_(device.memory(), 1) {
  if (const Anchors anchors = trap_anchors(system, settings.forces); !anchors.places.empty()) {
    const Block places = as_block(anchors_, particles_);
    device.copy(places.data, anchors.places.data(), places.bytes());
    device.synchronize();
    least_energy_ = anchors.energy;
  } else if (!between_pairs_) {
    return;
  }
  const Box box = system.box.reduced();
  const double diameter = 2 * std::ranges::max(radii_of(system));
  field_ = device.make_force_field({.lattice = box.vectors(),
                                    .to_fraction = box.reciprocal(),
                                    .grid = CellGrid::covering(box, diameter, 2.0 * particles_),
                                    .range = between_pairs_ ? diameter : 0,
                                    .skin = list_of_contacts(system, settings).skin,
                                    .types = static_cast<int>(system.types.size()),
                                    .type_of = type_of_.data(),
                                    .radius = radii_.data(),
                                    .steady = steady_.data(),
                                    .anchor = anchors_.data(),
                                    .trap_stiffness = trap_stiffness_.data(),
                                    .contact = contacts_.data(),
                                    .hydrodynamic = is_hydrodynamic(settings),
                                    .frozen = frozen_.data()},
                                   particles_);
}

double Forces::bytes_for(const System& system, const SimulationSettings& settings) {
  const bool has_traps = has_force<Trap>(settings.forces);
  std::size_t each = sizeof(int);
  for (const bool has_array :
       {!settings.given_forces.empty() || has_force<ConstantForce>(settings.forces), has_traps,
        needs_frozen_positions(settings), has_traps || has_pair_force(settings)}) {
    if (has_array) each += sizeof(Vec3d);
  }
  if (has_pair_force(settings)) {
    each += 2 * sizeof(Site<double>) +
            (8 + list_of_contacts(system, settings).longest_row) * sizeof(int);
  }
  return static_cast<double>(each * system.positions.size());
}

void Forces::begin_window(ConstBlock positions) {
  if (frozen_.size() > 0) device_.copy(frozen_.data(), positions.data, positions.bytes());
}

ConstBlock Forces::at(ConstBlock positions, const PairList* pairs) {
  if (!field_) return {steady_.data(), particles_, 1};
  const Block total = as_block(total_, particles_);
  if (pairs != nullptr) {
    field_->evaluate_with(*pairs, positions, total);
  } else {
    field_->evaluate(positions, total, nullptr);
  }
  return total;
}

double Forces::energy(ConstBlock positions) {
  if (!field_) return 0;
  device_.copy(energy_.data(), &least_energy_, sizeof least_energy_);
  field_->evaluate(positions, as_block(total_, particles_), energy_.data());
  return device_.download(energy_.data(), 1)[0];
}

}  // namespace perrin
