#include "core/dynamics/forces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dynamics/advice.hpp"
#include "core/dynamics/force_tables.hpp"
#include "core/dynamics/shear.hpp"
#include "core/mobility/suspension.hpp"

namespace perrin {
namespace {

std::vector<double> radii_of(const System& system) {
  std::vector<double> radii;
  radii.reserve(system.types.size());
  for (const ParticleType& type : system.types) radii.push_back(type.radius);
  return radii;
}

bool has_pair_force(const SimulationSettings& settings) {
  return has_force<Repulsion>(settings.forces) || has_force<HardSpheres>(settings.forces) ||
         has_force<PairForce>(settings.forces);
}

bool is_hydrodynamic(const SimulationSettings& settings) {
  return settings.hydrodynamics.model == HydrodynamicModel::kRpy;
}

bool needs_frozen_positions(const SimulationSettings& settings) {
  return is_hydrodynamic(settings) && settings.hydrodynamics.window > 1;
}

/// How contacts are found.
struct ContactSearch {
  double largest_small = 0;  ///< a few larger spheres look for their own
  std::vector<int> large;
  double range = 0;  ///< between the others
  PairReach reach;
  double skin = 0;
  int longest_row = 0;
};

/// With a list that lasts for about eight steps, unless it would last for hardly two or have long
/// rows.
ContactSearch contact_search(const System& system, const SimulationSettings& settings) {
  constexpr double kMostImages = 1000;
  constexpr double kDensityOfCloud = 0.05;  // taken for open space
  if (!has_pair_force(settings)) return {};
  const std::vector<double> radii = system.all_radii();
  const auto particles = static_cast<int>(radii.size());
  ContactSearch search;
  const double unit = search.largest_small = Suspension::of_spheres(system.box, radii, 1).radius;
  for (int i = 0; i < particles; ++i) {
    if (radii[i] > unit) search.large.push_back(i);
  }
  search.range = 2 * unit;
  for (const Force& force : settings.forces) {
    const auto potential = potential_of(force);
    if (!potential) continue;
    const PairReach reach = potential->reach();
    const double range = reach.of(unit, unit);
    if (std::pow(2 * range, 3) > kMostImages * system.box.volume()) {
      throw SettingError("forces." + force.name,
                         fmt::format("it reaches {:.3g}, over a thousand images of the box; give "
                                     "it a cutoff, or check its lengths",
                                     range));
    }
    search.range = std::max(search.range, range);
    search.reach = {std::max(search.reach.stretch, reach.stretch),
                    std::max(search.reach.extra, reach.extra)};
  }
  const double motion = diffusive_step(settings, std::ranges::min(radii)) / unit;
  const double skin = std::clamp(2 * std::sqrt(8) * farthest_motion(motion, particles), 0.4, 1.5);
  const double density =
      system.box.is_open() ? kDensityOfCloud : particles * std::pow(unit, 3) / system.box.volume();
  const int row = usual_longest_row(mean_row(search.range / unit + skin, density));
  const bool lasts = motion == 0 || list_lifetime(skin, motion, particles) >= 2;
  if (lasts && row <= (search.range > 2 * unit ? 256 : 64) && search.large.empty()) {
    search.skin = skin * unit;
    search.longest_row = row;
  }
  return search;
}

/// In open space, a cube with about a cell for each particle, in which none meets two images of
/// another.
Box box_of_cells(const System& system, const ContactSearch& search) {
  if (!system.box.is_open()) return system.box.reduced();
  const double largest = std::ranges::max(system.all_radii());
  return Box::cube(std::max(1.8 * search.range * (3 + std::cbrt(system.positions.size())),
                            2.5 * search.reach.of(largest, largest)));
}

}  // namespace

Forces::Forces(Device& device, const System& system, const SimulationSettings& settings,
               ChargeLaw charges)
    : device_(device),
      particles_(static_cast<int>(system.positions.size())),
      between_pairs_(has_pair_force(settings)),
      type_of_(device.upload<int>(system.type_of)),
      radii_(device.upload<double>(radii_of(system))),
      own_radii_(device.upload<double>(system.own_radii)),
      tables_(device, system, settings),
      steady_(device.upload<Vec3d>(steady_forces(system, settings.forces, settings.given_forces))),
      beside_given_(device.upload<Vec3d>(settings.given_forces.empty()
                                             ? std::vector<Vec3d>{}
                                             : steady_forces(system, settings.forces, {}))),
      trap_stiffness_(device.upload<Vec3d>(trap_stiffness(system, settings.forces))),
      anchors_(device.memory()),
      frozen_(device.upload(
          std::span(system.positions).first(needs_frozen_positions(settings) ? particles_ : 0))),
      total_(device.memory()),
      tally_(device.memory(), 1) {
  if (const Anchors anchors = trap_anchors(system, settings.forces); !anchors.places.empty()) {
    const Block places = as_block(anchors_, particles_);
    device.copy(places.data, anchors.places.data(), places.bytes());
    device.synchronize();
    least_energy_ = anchors.energy;
  } else if (!between_pairs_ && charges.charge == nullptr && !tables_.general()) {
    return;
  }
  const ContactSearch search = contact_search(system, settings);
  const Shear shear(system.box, settings);
  const Box box = shear.tilts_box() ? shear.most_tilted() : box_of_cells(system, search);
  constexpr double kWithinEveryCutoff = 2.49;  // in radii
  can_borrow_pairs_ = between_pairs_ && search.large.empty() &&
                      search.range <= kWithinEveryCutoff * search.largest_small;
  large_.emplace(device.upload<int>(search.large));
  field_ = device.make_force_field(
      {.lattice = box.vectors(),
       .to_fraction = box.reciprocal(),
       .open = system.box.is_open(),
       .grid =
           between_pairs_ ? CellGrid::covering(box, search.range, 2.0 * particles_) : CellGrid{},
       .range = search.range,
       .skin = search.skin,
       .types = static_cast<int>(system.types.size()),
       .type_of = type_of_.data(),
       .radius = radii_.data(),
       .own_radius = own_radii_.data(),
       .largest_small = search.largest_small,
       .reach = search.reach,
       .large = large_->data(),
       .large_count = static_cast<int>(search.large.size()),
       .steady = steady_.data(),
       .anchor = anchors_.data(),
       .trap_stiffness = trap_stiffness_.data(),
       .contact = tables_.contacts,
       .hydrodynamic = is_hydrodynamic(settings),
       .frozen = frozen_.data(),
       .strain_since_frozen = 0,
       .charges = charges,
       .general = tables_.general(),
       .potentials = tables_.potentials,
       .exclusions = tables_.exclusions,
       .local = tables_.local},
      particles_);
  if (shear.tilts_box()) reshape(shear.box_at(0), 0);
}

double Forces::bytes_for(const System& system, const SimulationSettings& settings) {
  const bool has_traps = has_force<Trap>(settings.forces);
  constexpr std::size_t kForElectrostatics = 300;
  std::size_t each = sizeof(int) + (system.own_radii.empty() ? 0 : sizeof(double)) +
                     (has_force<CoulombForce>(settings.forces) ? kForElectrostatics : 0);
  for (const bool has_array :
       {!settings.given_forces.empty(), has_force<ConstantForce>(settings.forces), has_traps,
        needs_frozen_positions(settings), has_traps || has_pair_force(settings)}) {
    if (has_array) each += sizeof(Vec3d);
  }
  if (has_pair_force(settings)) {
    each +=
        2 * sizeof(Site<double>) + (8 + contact_search(system, settings).longest_row) * sizeof(int);
  }
  constexpr std::size_t kForEachBond = 250;  // with its angles, dihedrals and exclusions
  return static_cast<double>(each * system.positions.size() +
                             kForEachBond * system.topology.bonds().size());
}

void Forces::reshape(const Box& box, double strain_since_frozen) {
  if (field_) field_->reshape(box, strain_since_frozen);
}

void Forces::replace_given(const HeldArray& forces) {
  const Block steady = as_block(steady_, particles_);
  take_in(forces, device_, steady);
  if (beside_given_.size() > 0) device_.add(steady, as_block(beside_given_, particles_));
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
    field_->evaluate(positions, total);
  }
  return total;
}

Tally Forces::tally(ConstBlock positions) {
  Tally total{};
  if (!field_) return total;
  total.add(EnergyKind::kExternal, {{}, least_energy_}, {});
  device_.copy(tally_.data(), &total, sizeof total);
  field_->tally(positions, tally_.data());
  return device_.download(tally_.data(), 1)[0];
}

}  // namespace perrin
