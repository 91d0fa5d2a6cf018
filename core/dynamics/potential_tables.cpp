#include "core/dynamics/potential_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/dynamics/electrostatics.hpp"
#include "core/dynamics/force_tables.hpp"
#include "core/dynamics/shear.hpp"

namespace perrin {
namespace {

struct LinkList {
  std::vector<LocalLaw::Link> links;
  std::vector<BondedPotential> potentials;

  void add_bonded(const Force& force, const BondedForce& law, const System& system) {
    const Links all =
        system.topology.of_arity(law.potential.members(), static_cast<int>(system.type_of.size()));
    for (const std::string& name : law.links) {
      if (all.size() == 0 || std::ranges::count(all.names, name) > 0) continue;
      throw SettingError("forces." + force.name + ".links",
                         fmt::format("no {} are called '{}'; there are {}", all.kind, name,
                                     fmt::join(all.names, ", ")));
    }
    const std::size_t before = links.size();
    for (std::size_t n = 0; n < all.size(); ++n) {
      const bool named =
          law.links.empty() || std::ranges::count(law.links, all.names[all.name_of[n]]) > 0;
      const auto is_meant = [&](int member) { return force.acts_on(system.type_of[member]); };
      if (!named || !std::ranges::all_of(all[n], is_meant)) continue;
      links.push_back({{}, static_cast<int>(potentials.size())});
      std::ranges::copy(all[n], links.back().members);
    }
    potentials.push_back(law.potential);
    if (links.size() > before) return;
    throw SettingError("forces." + force.name,
                       fmt::format("there are no {} for it to act on; {}", all.kind,
                                   system.topology.bonds().size() > 0
                                       ? "check its types, its links and the chains' length"
                                       : "give particles.chains, or a start file with bonds"));
  }

  /// The mesh sums all pairs, so those that are excluded are taken out again.
  void cancel_charges(const Force& force, const System& system,
                      const SimulationSettings& settings) {
    const double coupling = coupling_of(std::get<CoulombForce>(force.law), settings.fluid);
    const auto particles = static_cast<int>(system.type_of.size());
    const auto rows = system.topology.within(force.exclude, particles);
    for (int i = 0; i < particles; ++i) {
      for (const auto [j, bonds] : rows[i]) {
        const double product = system.charge_of(i) * system.charge_of(j);
        if (j < i || product == 0 || !force.acts_between(system.type_of[i], system.type_of[j]))
          continue;
        links.push_back({{i, j}, static_cast<int>(potentials.size())});
        potentials.push_back(
            {BondedShape::kCoulomb, -coupling * product, settings.electrostatics.screening()});
      }
    }
  }
};

}  // namespace

template <class T>
const T* PotentialTables::keep(const std::vector<T>& values) {
  if (values.empty()) return nullptr;
  const auto buffer = std::make_shared<Buffer<T>>(device_.upload<T>(values));
  buffers_.push_back(buffer);
  return buffer->data();
}

template <class T>
void PotentialTables::keep_rows(const std::vector<std::vector<T>>& rows, const int*& starts,
                                const T*& entries) {
  std::vector<int> firsts{0};
  std::vector<T> all;
  for (const std::vector<T>& row : rows) {
    all.insert(all.end(), row.begin(), row.end());
    firsts.push_back(static_cast<int>(all.size()));
  }
  entries = keep(all);
  starts = all.empty() ? nullptr : keep(firsts);
}

PotentialTables::PotentialTables(Device& device, const System& system,
                                 const SimulationSettings& settings)
    : device_(device) {
  add_pairs(system, settings);
  add_links(system, settings);
  add_walls(system, settings);
}

void PotentialTables::add_pairs(const System& system, const SimulationSettings& settings) {
  std::vector<std::optional<PairPotential>> of_force;
  int most_bonds = 0;
  for (const Force& force : settings.forces) {
    auto& potential = of_force.emplace_back(potential_of(force));
    if (const auto* pair = std::get_if<PairForce>(&force.law)) potential->knots = keep(pair->knots);
    if (!std::holds_alternative<CoulombForce>(force.law))
      most_bonds = std::max(most_bonds, force.exclude);
  }
  const std::size_t types = system.types.size();
  std::vector<ContactLaw> table = contact_table(system, settings);
  std::vector<PairPotential> all;
  for (std::size_t pair = 0; pair < table.size(); ++pair) {
    table[pair].first_potential = static_cast<int>(all.size());
    for (std::size_t n = 0; n < of_force.size(); ++n) {
      if (of_force[n] && settings.forces[n].acts_between(pair / types, pair % types))
        all.push_back(*of_force[n]);
    }
    table[pair].end_of_potentials = static_cast<int>(all.size());
  }
  contacts = keep(table);
  potentials = keep(all);
  if (most_bonds == 0) return;
  keep_rows(system.topology.within(most_bonds, static_cast<int>(system.type_of.size())),
            exclusions.starts, exclusions.entries);
}

void PotentialTables::add_links(const System& system, const SimulationSettings& settings) {
  LinkList list;
  for (const Force& force : settings.forces) {
    if (const auto* bonded = std::get_if<BondedForce>(&force.law)) {
      list.add_bonded(force, *bonded, system);
    } else if (std::holds_alternative<CoulombForce>(force.law) && force.exclude > 0) {
      list.cancel_charges(force, system, settings);
    }
  }
  if (list.links.empty()) return;
  std::vector<std::vector<int>> links_of(system.type_of.size());
  for (int n = 0; const LocalLaw::Link& link : list.links) {
    for (const int member : std::span(link.members, list.potentials[link.potential].members()))
      links_of[member].push_back(n);
    ++n;
  }
  keep_rows(links_of, local.starts, local.links_of);
  local.links = keep(list.links);
  local.longest = longest_bond(Shear(system.box, settings).upright());
  local.potentials = keep(list.potentials);
}

void PotentialTables::add_walls(const System& system, const SimulationSettings& settings) {
  std::vector<std::vector<Wall>> by_type(system.types.size());
  for (const Force& force : settings.forces) {
    const auto* wall = std::get_if<Wall>(&force.law);
    for (std::size_t type = 0; wall != nullptr && type < by_type.size(); ++type) {
      if (force.acts_on(type)) by_type[type].push_back(*wall);
    }
  }
  keep_rows(by_type, local.wall_starts, local.walls);
}

}  // namespace perrin
