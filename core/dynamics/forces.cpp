#include "core/dynamics/forces.hpp"

#include <algorithm>

namespace perrin {
namespace {

bool acts_on(const Force& force, std::size_t type) {
  return force.types.empty() || std::ranges::count(force.types, type) > 0;
}

template <class Law>
bool has(std::span<const Force> forces) {
  return std::ranges::any_of(forces,
                             [](const Force& f) { return std::holds_alternative<Law>(f.law); });
}

std::vector<double> radii_of(const System& system) {
  std::vector<double> radii;
  for (const ParticleType& type : system.types) radii.push_back(type.radius);
  return radii;
}

std::vector<Vec3d> steady_forces(const System& system, std::span<const Force> forces,
                                 std::span<const Vec3d> given) {
  std::vector<Vec3d> steady(given.begin(), given.end());
  for (const Force& force : forces) {
    const auto* constant = std::get_if<ConstantForce>(&force.law);
    if (constant == nullptr) continue;
    steady.resize(system.positions.size());
    for (std::size_t i = 0; i < steady.size(); ++i) {
      if (acts_on(force, system.type_of[i])) steady[i] += constant->force;
    }
  }
  return steady;
}

}  // namespace

std::vector<double> stiffness_table(const System& system, std::span<const Force> forces) {
  const std::size_t types = system.types.size();
  std::vector<double> table(types * types);
  for (const Force& force : forces) {
    const auto* repulsion = std::get_if<Repulsion>(&force.law);
    for (std::size_t pair = 0; repulsion != nullptr && pair < table.size(); ++pair) {
      if (acts_on(force, pair / types) && acts_on(force, pair % types)) {
        table[pair] += repulsion->stiffness;
      }
    }
  }
  return table;
}

Forces::Forces(Device& device, const System& system, std::span<const Force> forces,
               std::span<const Vec3d> given)
    : device_(device),
      particles_(static_cast<int>(system.positions.size())),
      type_of_(device.upload<int>(system.type_of)),
      radii_(device.upload<double>(radii_of(system))),
      stiffness_(device.upload<double>(stiffness_table(system, forces))),
      steady_(device.upload<Vec3d>(steady_forces(system, forces, given))),
      total_(device.memory()),
      energy_(device.memory(), 1) {
  if (!has<Repulsion>(forces)) return;
  const Box box = system.box.reduced();
  const double range = 2 * std::ranges::max(radii_of(system));
  field_ = device.make_force_field(
      {box.vectors(), box.reciprocal(), CellGrid::covering(box, range, 2.0 * particles_), range,
       static_cast<int>(system.types.size()), type_of_.data(), radii_.data(), steady_.data(),
       stiffness_.data()},
      particles_);
}

double Forces::bytes_for(const System& system, std::span<const Force> forces,
                         std::span<const Vec3d> given) {
  std::size_t each = sizeof(int);
  if (!given.empty() || has<ConstantForce>(forces)) each += sizeof(Vec3d);
  if (has<Repulsion>(forces)) each += sizeof(Vec3d) + 2 * sizeof(Site<double>) + 3 * sizeof(int);
  return static_cast<double>(each * system.positions.size());
}

ConstBlock Forces::at(ConstBlock positions) {
  if (!field_) return {steady_.data(), particles_, 1};
  const Block total = as_block(total_, particles_);
  field_->evaluate(positions, total, nullptr);
  return total;
}

double Forces::pair_energy(ConstBlock positions) {
  if (!field_) return 0;
  const double zero = 0;
  device_.copy(energy_.data(), &zero, sizeof zero);
  field_->evaluate(positions, as_block(total_, particles_), energy_.data());
  return device_.download(energy_.data(), 1)[0];
}

}  // namespace perrin
