#include <fmt/format.h>

#include <algorithm>

#include "app/config/choices.hpp"
#include "app/config/config.hpp"
#include "app/config/yaml.hpp"

namespace perrin {
namespace {

/// The shortest text that reads back exactly. Python's YAML takes 1e-05 for a string, but
/// not 1.0e-05.
std::string real(double value) {
  std::string text = fmt::format("{}", value);
  if (const std::size_t e = text.find('e');
      e != std::string::npos && text.find('.') == std::string::npos)
    text.insert(e, ".0");
  return text;
}

std::string whole(int value) { return std::to_string(value); }

std::string vector(Vec3d v) { return fmt::format("[{}, {}, {}]", real(v.x), real(v.y), real(v.z)); }

std::string mesh(Vec3i size) { return fmt::format("[{}, {}, {}]", size.x, size.y, size.z); }

std::string memory(std::size_t bytes) {
  const auto& unit =
      *std::ranges::find_if(kMemoryUnits, [&](const auto& u) { return bytes % u.value == 0; });
  return fmt::format("{} {}", bytes / unit.value, unit.name);
}

template <class T>
std::string or_auto(const std::optional<T>& value, std::string (*write)(T)) {
  return value ? write(*value) : "auto";
}

template <class T, std::size_t N>
std::string_view or_auto(const std::optional<T>& value, const std::array<Choice<T>, N>& choices) {
  return value ? choice_name(choices, *value) : "auto";
}

std::string box_section(const BoxConfig& box) {
  if (std::holds_alternative<BoxFromStartFile>(box))
    return "# The box comes from the start file.\n";
  if (const auto* fraction = std::get_if<VolumeFraction>(&box)) {
    return fmt::format("box: {{volume_fraction: {}}}\n", real(fraction->value));
  }
  if (std::get<Box>(box).is_open()) return "box: open\n";
  const auto& [a, b, c] = std::get<Box>(box).vectors();
  const bool has_edges = a == Vec3d{std::abs(a.x), 0, 0} && b == Vec3d{0, std::abs(b.y), 0} &&
                         c == Vec3d{0, 0, std::abs(c.z)};
  if (!has_edges)
    return fmt::format("box: {{vectors: [{}, {}, {}]}}\n", vector(a), vector(b), vector(c));
  return fmt::format("box: {{size: {}}}\n",
                     a.x == b.y && b.y == c.z ? real(a.x) : vector({a.x, b.y, c.z}));
}

/// One more entry of a map, for a key whose default is kept as 0.
std::string unless_zero(std::string_view key, double value) {
  return value == 0 ? "" : fmt::format(", {}: {}", key, real(value));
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

std::string particles_section(const ParticlesConfig& particles) {
  std::string text = "particles:\n";
  if (particles.file) {
    text += fmt::format("  file: {}\n  frame: {}\n", yaml_string(particles.file->string()),
                        particles.frame);
  }
  if (particles.lattice) {
    text += fmt::format("  lattice: {}\n", choice_name(kLatticeChoices, *particles.lattice));
  }
  text += "  types:\n";
  for (const TypeConfig& type : particles.types) {
    text += fmt::format("    {}: {{radius: {}{}{}{}}}\n", yaml_string(type.name),
                        type.radius ? real(*type.radius) : "file",
                        unless_zero("polydispersity", type.polydispersity),
                        !type.charge                          ? ", charge: file"
                        : *type.charge != 0 || particles.file ? ", charge: " + real(*type.charge)
                                                              : "",
                        type.count ? fmt::format(", count: {}", *type.count) : "");
  }
  if (!particles.chains.empty()) text += "  chains:\n";
  for (const ChainConfig& chain : particles.chains) {
    text += fmt::format("    {}: {{beads: {}, repeat: {}, count: {}{}}}\n", yaml_string(chain.name),
                        type_list(chain.beads, particles.types), chain.repeat, chain.count,
                        unless_zero("spacing", chain.spacing.value_or(0)));
  }
  return text;
}

std::string law_keys(const Repulsion& law) {
  return "kind: repulsion, stiffness: " + real(law.stiffness);
}

std::string law_keys(const ConstantForce& law) {
  return "kind: constant, force: " + vector(law.force);
}

std::string law_keys(const Trap& law) {
  const Vec3d k = law.stiffness;
  return fmt::format("kind: trap, stiffness: {}, center: {}",
                     k.x == k.y && k.y == k.z ? real(k.x) : vector(k),
                     law.center ? vector(*law.center) : "start");
}

std::string law_keys(const HardSpheres& /*law*/) { return "kind: hard_spheres"; }

std::string law_keys(const CoulombForce& law) {
  return law.permittivity ? "kind: coulomb, permittivity: " + real(*law.permittivity)
                          : "kind: coulomb, bjerrum_length: " + real(law.bjerrum_length.value());
}

std::string law_keys(const PairForce& law) {
  const PairPotential& p = law.potential;
  if (p.shape == PairShape::kTable) return "kind: table, file: " + yaml_string(law.file.string());
  const std::string own = p.shape == PairShape::kWca            ? "wca"
                          : p.shape == PairShape::kLennardJones ? "lennard_jones"
                          : p.shape == PairShape::kMorse
                              ? "morse, alpha: " + real(p.decay)
                              : "dlvo, screening_length: " + real(1 / p.decay);
  return "kind: " + own + ", epsilon: " + real(p.epsilon) + unless_zero("sigma", p.sigma) +
         unless_zero("hamaker", p.hamaker) + unless_zero("least_gap", p.least_gap) +
         unless_zero("cutoff", p.cutoff);
}

std::string law_keys(const BondedForce& law) {
  const auto& [shape, strength, parameter, multiplicity] = law.potential;
  const std::string form =
      shape == BondedShape::kHarmonic ? "harmonic_bond, stiffness: {}, length: {}"
      : shape == BondedShape::kFene   ? "fene_bond, stiffness: {}, max_length: {}"
      : shape == BondedShape::kAngle  ? "angle, stiffness: {}, degrees: {}"
                                      : "dihedral, epsilon: {}, degrees: {}, multiplicity: {}";
  return "kind: " + fmt::format(fmt::runtime(form), real(strength), real(parameter), multiplicity) +
         (law.links.empty() ? "" : ", links: " + name_list(law.links));
}

std::string law_keys(const Wall& law) {
  if (law.radius > 0) {
    return fmt::format("kind: sphere_wall, stiffness: {}, center: {}, radius: {}",
                       real(law.stiffness), vector(law.point), real(law.radius));
  }
  return fmt::format("kind: plane_wall, stiffness: {}, point: {}, normal: {}", real(law.stiffness),
                     vector(law.point), vector(law.normal));
}

/// A key and its value, both as YAML.
using Entry = std::pair<std::string, std::string>;

struct Section {
  std::string_view name;
  std::vector<Entry> entries;
};

Section forces_section(const std::vector<Force>& forces, const std::vector<TypeConfig>& types) {
  Section section{"forces", {}};
  for (const Force& force : forces) {
    std::string keys = std::visit([](const auto& law) { return law_keys(law); }, force.law);
    if (!force.types.empty())
      keys += (force.only_unlike ? ", between: " : ", types: ") + type_list(force.types, types);
    section.entries.emplace_back(yaml_string(force.name),
                                 "{" + keys + unless_zero("exclude", force.exclude) + "}");
  }
  return section;
}

Section hydrodynamics_section(const HydrodynamicSettings& settings) {
  return {"hydrodynamics",
          {Entry("model", choice_name(kModelChoices, settings.model)),
           Entry("tolerance", real(settings.tolerance)), Entry("window", whole(settings.window)),
           Entry("sampler", choice_name(kSamplerChoices, settings.sampler))}};
}

Section electrostatics_section(const ElectrostaticSettings& settings) {
  Section section{"electrostatics", {Entry("tolerance", real(settings.tolerance))}};
  if (const auto length = settings.screening_length)
    section.entries.emplace_back("screening_length", real(*length));
  return section;
}

std::string pins_map(const PlanPins& pins) {
  return fmt::format("{{cutoff: {}, shape: {}, mesh: {}, order: {}, interpolation: {}}}",
                     or_auto(pins.cutoff, real), or_auto(pins.shape, real),
                     or_auto(pins.mesh, mesh), or_auto(pins.order, whole),
                     or_auto(pins.interpolation, kInterpolationChoices));
}

Section compute_section(const ComputeSettings& compute, bool pins_apart) {
  const std::string ewald =
      pins_apart ? fmt::format("{{product: {}, block: {}}}", pins_map(compute.product_pins),
                               pins_map(compute.block_pins))
                 : pins_map(compute.product_pins);
  return {"compute",
          {Entry("placement", or_auto(compute.placement, kPlacementChoices)),
           Entry("precision", or_auto(compute.precision, kPrecisionChoices)),
           Entry("threads", or_auto(compute.threads, whole)),
           Entry("gpus", fmt::format("[{}]", fmt::join(compute.gpus, ", "))),
           Entry("memory", or_auto(compute.memory_bytes, memory)), Entry("ewald", ewald)}};
}

/// The sections that a stage may change.
std::vector<Section> sections_of(const Config& stage, const Config& whole_run) {
  // One spelling for all stages, since a pin for one plan would outlast a later one for both.
  const bool pins_apart = std::ranges::any_of(stages_of(whole_run), [](const Config& each) {
    return each.compute.product_pins != each.compute.block_pins;
  });
  return {{"fluid",
           {Entry("viscosity", real(stage.fluid.viscosity)), Entry("kT", real(stage.fluid.kT))}},
          forces_section(stage.forces, stage.particles.types),
          hydrodynamics_section(stage.hydrodynamics),
          electrostatics_section(stage.electrostatics),
          compute_section(stage.compute, pins_apart),
          {"run",
           {Entry("dt", real(stage.run.dt)), Entry("steps", std::to_string(stage.run.steps)),
            Entry("seed", std::to_string(stage.run.seed)),
            Entry("max_move", or_auto(stage.run.max_move, real))}},
          {"output",
           {Entry("directory", yaml_string(whole_run.output.directory.string())),
            Entry("trajectory", fmt::format("{{every: {}}}", stage.output.trajectory_every))}}};
}

/// What must be laid over `before` to give `after`.
Section changes(const Section& before, Section after) {
  for (const Entry& entry : before.entries) {
    const auto same_key = std::ranges::find(after.entries, entry.first, &Entry::first);
    if (same_key == after.entries.end()) {
      after.entries.emplace_back(entry.first, "null");
    } else if (*same_key == entry) {
      after.entries.erase(same_key);
    }
  }
  return after;
}

std::string text_of(const Section& section, std::string_view indent) {
  std::vector<std::string> pairs;
  pairs.reserve(section.entries.size());
  for (const auto& [key, value] : section.entries)
    pairs.push_back(fmt::format("{}: {}", key, value));
  if (pairs.empty() || section.name == "fluid" || section.name == "run") {
    return fmt::format("{}{}: {{{}}}\n", indent, section.name, fmt::join(pairs, ", "));
  }
  std::string text = fmt::format("{}{}:\n", indent, section.name);
  for (const std::string& pair : pairs) text += fmt::format("{}  {}\n", indent, pair);
  return text;
}

}  // namespace

std::string to_yaml(const Config& config) {
  std::vector<Section> before = sections_of(config, config);
  std::string text =
      text_of(before.front(), "") + box_section(config.box) + particles_section(config.particles);
  for (const Section& section : std::span(before).subspan(1)) text += text_of(section, "");
  if (!config.stages.empty()) text += "stages:\n";
  for (const Config& stage : config.stages) {
    text += fmt::format("  - name: {}\n", yaml_string(stage.stage_name));
    std::vector<Section> now = sections_of(stage, config);
    for (std::size_t i = 0; i < now.size(); ++i) {
      const Section changed = changes(before[i], now[i]);
      if (!changed.entries.empty()) text += text_of(changed, "    ");
    }
    before = std::move(now);
  }
  return text;
}

}  // namespace perrin
