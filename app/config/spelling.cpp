#include "app/config/spelling.hpp"

#include <fmt/format.h>

#include "app/config/yaml.hpp"

namespace perrin {
namespace {

std::string law_keys(const Repulsion& law, Spelling spell) {
  return "repulsion, stiffness: " + spell(law.stiffness, kStiffness);
}

std::string law_keys(const ConstantForce& law, Spelling spell) {
  return "constant, force: " + spell(law.force, kForce);
}

std::string law_keys(const Trap& law, Spelling spell) {
  return fmt::format("trap, stiffness: {}, center: {}", spell.per_axis(law.stiffness, kStiffness),
                     law.center ? spell(*law.center, kLength) : "start");
}

std::string law_keys(const HardSpheres& /*law*/, Spelling /*spell*/) { return "hard_spheres"; }

std::string law_keys(const CoulombForce& law, Spelling spell) {
  return law.permittivity
             ? "coulomb, permittivity: " + spell(*law.permittivity, kPermittivity)
             : "coulomb, bjerrum_length: " + spell(law.bjerrum_length.value(), kLength);
}

std::string law_keys(const PairForce& law, Spelling spell) {
  const PairPotential& p = law.potential;
  const std::string rest = ", epsilon: " + spell(p.epsilon, kEnergy) +
                           spell.unless_zero("sigma", p.sigma, kLength) +
                           spell.unless_zero("hamaker", p.hamaker, kEnergy) +
                           spell.unless_zero("least_gap", p.least_gap, kLength) +
                           spell.unless_zero("cutoff", p.cutoff, kLength);
  switch (p.shape) {
    case PairShape::kWca:
      return "wca" + rest;
    case PairShape::kLennardJones:
      return "lennard_jones" + rest;
    case PairShape::kMorse:
      return "morse, alpha: " + spell(p.decay, kPerLength) + rest;
    case PairShape::kDlvo:
      return "dlvo, screening_length: " + spell(1 / p.decay, kLength) + rest;
    default:
      return "table, file: " + yaml_string(law.file.string()) +
             (spell.physical
                  ? fmt::format(", length_unit: {}, energy_unit: {}",
                                spell(law.length_unit, kLength), spell(law.energy_unit, kEnergy))
                  : "");
  }
}

std::string law_keys(const BondedForce& law, Spelling spell) {
  const auto& [shape, strength, parameter, multiplicity] = law.potential;
  const std::string links = law.links.empty() ? "" : ", links: " + name_list(law.links);
  switch (shape) {
    case BondedShape::kAngle:
      return fmt::format("angle, stiffness: {}, degrees: {}{}", spell(strength, kEnergy),
                         real(parameter), links);
    case BondedShape::kDihedral:
      return fmt::format("dihedral, epsilon: {}, degrees: {}, multiplicity: {}{}",
                         spell(strength, kEnergy), real(parameter), multiplicity, links);
    default:
      return fmt::format(
          "{}: {}, stiffness: {}{}",
          shape == BondedShape::kFene ? "fene_bond, max_length" : "harmonic_bond, length",
          spell(parameter, kLength), spell(strength, kStiffness), links);
  }
}

std::string law_keys(const Wall& law, Spelling spell) {
  const std::string stiffness = spell(law.stiffness, kStiffness);
  if (law.radius > 0) {
    return fmt::format("sphere_wall, stiffness: {}, center: {}, radius: {}", stiffness,
                       spell(law.point, kLength), spell(law.radius, kLength));
  }
  return fmt::format("plane_wall, stiffness: {}, point: {}, normal: {}", stiffness,
                     spell(law.point, kLength), Spelling{false}(law.normal, kLength));
}

}  // namespace

// Python's YAML takes 1e-05 for a string, but not 1.0e-05.
std::string real(double value) {
  std::string text = fmt::format("{}", value);
  if (const std::size_t e = text.find('e');
      e != std::string::npos && text.find('.') == std::string::npos)
    text.insert(e, ".0");
  return text;
}

std::string name_list(std::vector<std::string> names) {
  for (std::string& name : names) name = yaml_string(name);
  return fmt::format("[{}]", fmt::join(names, ", "));
}

std::string type_list(const std::vector<int>& indices, const std::vector<TypeConfig>& types) {
  std::vector<std::string> names;
  names.reserve(indices.size());
  for (const int type : indices) names.push_back(types[type].name);
  return name_list(names);
}

std::string Spelling::operator()(double value, const Dimension& dimension) const {
  return physical ? fmt::format("{} {}", real(value), dimension.unit) : real(value);
}

std::string Spelling::operator()(Vec3d value, const Dimension& dimension) const {
  const Spelling& spell = *this;
  return fmt::format("[{}, {}, {}]", spell(value.x, dimension), spell(value.y, dimension),
                     spell(value.z, dimension));
}

std::string Spelling::per_axis(Vec3d value, const Dimension& dimension) const {
  return value.x == value.y && value.y == value.z ? (*this)(value.x, dimension)
                                                  : (*this)(value, dimension);
}

std::string Spelling::or_auto(std::optional<double> value, const Dimension& dimension) const {
  return value ? (*this)(*value, dimension) : "auto";
}

std::string Spelling::unless_zero(std::string_view key, double value,
                                  const Dimension& dimension) const {
  return value == 0 ? "" : fmt::format(", {}: {}", key, (*this)(value, dimension));
}

std::string spell_force(const Force& force, const std::vector<TypeConfig>& types, Spelling spell) {
  std::string text =
      "{kind: " + std::visit([&](const auto& law) { return law_keys(law, spell); }, force.law);
  if (!force.types.empty())
    text += (force.only_unlike ? ", between: " : ", types: ") + type_list(force.types, types);
  if (force.exclude > 0) text += fmt::format(", exclude: {}", force.exclude);
  return text + "}";
}

}  // namespace perrin
