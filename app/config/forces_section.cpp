#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "app/config/potential_table.hpp"
#include "app/config/sections.hpp"

namespace perrin {
namespace {

using AnyLaw = decltype(Force::law);
using Path = std::filesystem::path;

void allow_pair_keys(const Field& entry, Words own) {
  own.insert(own.begin(), "kind");
  own.insert(own.end(), {"types", "between", "exclude"});
  entry.allow_keys(own);
}

double length_or_zero(const Field& field) { return field.given() ? field.positive(kLength) : 0; }

AnyLaw read_repulsion(const Field& entry, const Path& /*directory*/) {
  allow_pair_keys(entry, {"stiffness"});
  return Repulsion{entry["stiffness"].non_negative(kStiffness)};
}

AnyLaw read_constant_force(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "force", "types"});
  return ConstantForce{entry["force"].vector(kForce)};
}

AnyLaw read_trap(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "stiffness", "center", "types"});
  const auto [x, y, z] = entry["stiffness"].per_axis();
  Trap trap{{x.non_negative(kStiffness), y.non_negative(kStiffness), z.non_negative(kStiffness)}};
  if (const Field center = entry["center"]; center.given() && !center.is_word("start")) {
    if (!center.is_list())
      center.fail_expecting("a point as [x, y, z], or start for each particle's own");
    trap.center = center.vector(kLength);
  }
  return trap;
}

AnyLaw read_hard_spheres(const Field& entry, const Path& /*directory*/) {
  allow_pair_keys(entry, {});
  return HardSpheres{};
}

AnyLaw read_coulomb(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "bjerrum_length", "permittivity", "types", "exclude"});
  const Field length = entry["bjerrum_length"];
  const Field permittivity = entry["permittivity"];
  if (length.given() && permittivity.given()) {
    permittivity.fail("bjerrum_length already gives the strength; keep one of the two");
  }
  if (permittivity.given())
    return CoulombForce{.permittivity = permittivity.positive(kPermittivity)};
  if (!length.given()) length.fail("missing; give it, or permittivity");
  return CoulombForce{.bjerrum_length = length.positive(kLength)};
}

template <PairShape Shape>
AnyLaw read_well(const Field& entry, const Path& /*directory*/) {
  Words keys{"epsilon", "sigma"};
  if (Shape != PairShape::kWca) keys.emplace_back("cutoff");
  if (Shape == PairShape::kMorse) keys.emplace_back("alpha");
  allow_pair_keys(entry, keys);
  return PairForce{{.shape = Shape,
                    .epsilon = entry["epsilon"].non_negative(kEnergy),
                    .sigma = length_or_zero(entry["sigma"]),
                    .cutoff = length_or_zero(entry["cutoff"]),
                    .decay = Shape == PairShape::kMorse ? entry["alpha"].positive(kPerLength) : 0}};
}

AnyLaw read_dlvo(const Field& entry, const Path& /*directory*/) {
  allow_pair_keys(entry, {"epsilon", "screening_length", "hamaker", "least_gap", "cutoff"});
  const double hamaker = entry["hamaker"].given() ? entry["hamaker"].non_negative(kEnergy) : 0;
  if (hamaker > 0 && !entry["least_gap"].given()) {
    entry["least_gap"].fail("missing; van der Waals' force is infinite at contact without it");
  }
  return PairForce{{.shape = PairShape::kDlvo,
                    .epsilon = entry["epsilon"].quantity(kEnergy),
                    .cutoff = length_or_zero(entry["cutoff"]),
                    .decay = 1 / entry["screening_length"].positive(kLength),
                    .hamaker = hamaker,
                    .least_gap = length_or_zero(entry["least_gap"])}};
}

AnyLaw read_table(const Field& entry, const Path& directory) {
  allow_pair_keys(entry, {"file", "length_unit", "energy_unit"});
  const Path file = entry["file"].file(directory, "the path of a CSV file");
  const auto unit = [&](const Field& field, const Dimension& dimension) {
    return field.given() || field.is_physical() ? field.unit(dimension) : 1;
  };
  const double length = unit(entry["length_unit"], kLength);
  const double energy = unit(entry["energy_unit"], kEnergy);
  std::ifstream stream(file, std::ios::binary);
  std::vector<Knot> knots = read_potential_table(stream, file.string());
  for (Knot& knot : knots)
    knot = {length * knot.r, energy * knot.energy, energy / length * knot.slope};
  return PairForce{
      {.shape = PairShape::kTable, .cutoff = knots.back().r}, file, length, energy, knots};
}

AnyLaw with_links(const Field& entry, const BondedPotential& potential) {
  BondedForce law{potential};
  if (!entry["links"].given()) return law;
  for (const Field& item : entry["links"].items()) law.links.push_back(item.text("a name"));
  if (law.links.empty()) entry["links"].fail_expecting("at least one name, or remove the key");
  return law;
}

AnyLaw read_harmonic_bond(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "stiffness", "length", "types", "links"});
  return with_links(entry, {BondedShape::kHarmonic, entry["stiffness"].non_negative(kStiffness),
                            entry["length"].non_negative(kLength)});
}

AnyLaw read_fene_bond(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "stiffness", "max_length", "types", "links"});
  return with_links(entry, {BondedShape::kFene, entry["stiffness"].non_negative(kStiffness),
                            entry["max_length"].positive(kLength)});
}

AnyLaw read_angle(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "stiffness", "degrees", "types", "links"});
  constexpr std::string_view kExpected = "an angle from 0 to 180";
  const double degrees = entry["degrees"].given() ? entry["degrees"].real(kExpected) : 180;
  if (degrees < 0 || degrees > 180) entry["degrees"].fail_expecting(kExpected);
  return with_links(entry,
                    {BondedShape::kAngle, entry["stiffness"].non_negative(kEnergy), degrees});
}

AnyLaw read_dihedral(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "epsilon", "multiplicity", "degrees", "types", "links"});
  const Field multiplicity = entry["multiplicity"];
  return with_links(entry,
                    {BondedShape::kDihedral, entry["epsilon"].quantity(kEnergy),
                     entry["degrees"].given() ? entry["degrees"].real("an angle") : 0,
                     multiplicity.given() ? static_cast<int>(multiplicity.whole(1, 100)) : 1});
}

AnyLaw read_plane_wall(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "stiffness", "point", "normal", "types"});
  const Wall wall{entry["stiffness"].non_negative(kStiffness), entry["point"].vector(kLength),
                  entry["normal"].direction()};
  if (!std::isnormal(norm(wall.normal)))
    entry["normal"].fail_expecting("the direction in which the fluid lies");
  return wall;
}

AnyLaw read_sphere_wall(const Field& entry, const Path& /*directory*/) {
  entry.allow_keys({"kind", "stiffness", "center", "radius", "types"});
  return Wall{entry["stiffness"].non_negative(kStiffness),
              entry["center"].vector(kLength),
              {},
              entry["radius"].positive(kLength)};
}

constexpr std::array<Choice<AnyLaw (*)(const Field&, const Path&)>, 16> kForceKinds{
    {{"repulsion", read_repulsion},
     {"constant", read_constant_force},
     {"trap", read_trap},
     {"hard_spheres", read_hard_spheres},
     {"coulomb", read_coulomb},
     {"wca", read_well<PairShape::kWca>},
     {"lennard_jones", read_well<PairShape::kLennardJones>},
     {"morse", read_well<PairShape::kMorse>},
     {"dlvo", read_dlvo},
     {"table", read_table},
     {"harmonic_bond", read_harmonic_bond},
     {"fene_bond", read_fene_bond},
     {"angle", read_angle},
     {"dihedral", read_dihedral},
     {"plane_wall", read_plane_wall},
     {"sphere_wall", read_sphere_wall}}};

void read_scope(const Field& entry, const std::vector<TypeConfig>& types, Force& force) {
  const Field between = entry["between"];
  if (between.given() && entry["types"].given())
    between.fail("types already says where it acts; keep one of the two");
  if (between.given() && between.items().size() != 2)
    between.fail_expecting("two types, as [a, b]");
  const Field listed_types = between.given() ? between : entry["types"];
  if (listed_types.given()) {
    for (const Field& item : listed_types.items()) {
      const int type = read_type_index(item, types);
      if (std::ranges::count(force.types, type) == 0) {
        force.types.push_back(type);
      } else if (!between.given()) {
        item.fail(in_quotes(types[type].name) + " is listed twice; keep one");
      }
    }
    if (force.types.empty())
      listed_types.fail_expecting("at least one type, or remove the key for all of them");
  }
  force.only_unlike = between.given() && force.types.size() == 2;
  if (entry["exclude"].given()) force.exclude = static_cast<int>(entry["exclude"].whole(0, 3));
}

}  // namespace

std::vector<Force> read_forces(const Field& forces, const std::vector<TypeConfig>& types,
                               const Path& directory) {
  std::vector<Force> result;
  for (const Field& entry : forces.entries()) {
    // A misspelt `kind` is better reported as that than as a missing one.
    if (!entry["kind"].given()) {
      for (const Field& key : entry.entries()) {
        if (closest_word(key.name(), {"kind"}))
          key.fail(fmt::format("unknown key {}; did you mean 'kind'?", in_quotes(key.name())));
      }
    }
    const auto read_law = entry["kind"].choice(kForceKinds);
    read_scope(entry, types,
               result.emplace_back(Force{entry.name(), read_law(entry, directory), {}}));
  }
  return result;
}

}  // namespace perrin
