#include <fmt/format.h>

#include <algorithm>

#include "app/config/choices.hpp"
#include "app/config/config.hpp"
#include "app/config/spelling.hpp"
#include "app/config/yaml.hpp"
#include "app/formats.hpp"

namespace perrin {
namespace {

std::string whole(int value) { return std::to_string(value); }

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

std::string box_section(const BoxConfig& box, Spelling spell) {
  if (std::holds_alternative<BoxFromStartFile>(box))
    return "# The box comes from the start file.\n";
  if (const auto* fraction = std::get_if<VolumeFraction>(&box)) {
    return fmt::format("box: {{volume_fraction: {}}}\n", real(fraction->value));
  }
  if (std::get<Box>(box).is_open()) return "box: open\n";
  const auto& [a, b, c] = std::get<Box>(box).vectors();
  const bool has_edges = a == Vec3d{std::abs(a.x), 0, 0} && b == Vec3d{0, std::abs(b.y), 0} &&
                         c == Vec3d{0, 0, std::abs(c.z)};
  if (has_edges)
    return fmt::format("box: {{size: {}}}\n", spell.per_axis({a.x, b.y, c.z}, kLength));
  return fmt::format("box: {{vectors: [{}, {}, {}]}}\n", spell(a, kLength), spell(b, kLength),
                     spell(c, kLength));
}

std::string particles_section(const ParticlesConfig& particles, Spelling spell) {
  std::string text = "particles:\n";
  if (particles.file) {
    text += fmt::format("  file: {}\n  frame: {}\n", yaml_string(particles.file->string()),
                        particles.frame);
  }
  if (particles.length_unit)
    text += fmt::format("  length_unit: {}\n", spell(*particles.length_unit, kLength));
  if (particles.lattice) {
    text += fmt::format("  lattice: {}\n", choice_name(kLatticeChoices, *particles.lattice));
  }
  text += "  types:\n";
  for (const TypeConfig& type : particles.types) {
    text += fmt::format("    {}: {{radius: {}", yaml_string(type.name),
                        type.radius ? spell(*type.radius, kLength) : "file");
    if (type.polydispersity > 0) text += ", polydispersity: " + real(type.polydispersity);
    if (type.charge != 0 || particles.file)
      text += ", charge: " + (type.charge ? real(*type.charge) : "file");
    text += type.count ? fmt::format(", count: {}}}\n", *type.count) : "}\n";
  }
  if (!particles.chains.empty()) text += "  chains:\n";
  for (const ChainConfig& chain : particles.chains) {
    text += fmt::format("    {}: {{beads: {}, repeat: {}, count: {}{}}}\n", yaml_string(chain.name),
                        type_list(chain.beads, particles.types), chain.repeat, chain.count,
                        spell.unless_zero("spacing", chain.spacing.value_or(0), kLength));
  }
  return text;
}

/// A key and its value, both as YAML.
using Entry = std::pair<std::string, std::string>;

struct Section {
  std::string_view name;
  std::vector<Entry> entries;
};

Section fluid_section(const Fluid& fluid, Spelling spell) {
  return {"fluid",
          {Entry("viscosity", spell(fluid.viscosity, kViscosity)),
           fluid.temperature ? Entry("temperature", spell(*fluid.temperature, kTemperature))
                             : Entry("kT", real(fluid.kT))}};
}

Section forces_section(const Config& stage, Spelling spell) {
  Section section{"forces", {}};
  for (const Force& force : stage.forces) {
    section.entries.emplace_back(yaml_string(force.name),
                                 spell_force(force, stage.particles.types, spell));
  }
  return section;
}

Section hydrodynamics_section(const HydrodynamicSettings& settings) {
  return {"hydrodynamics",
          {Entry("model", choice_name(kModelChoices, settings.model)),
           Entry("tolerance", real(settings.tolerance)), Entry("window", whole(settings.window)),
           Entry("sampler", choice_name(kSamplerChoices, settings.sampler))}};
}

Section electrostatics_section(const ElectrostaticSettings& settings, Spelling spell) {
  Section section{"electrostatics", {Entry("tolerance", real(settings.tolerance))}};
  if (const auto length = settings.screening_length)
    section.entries.emplace_back("screening_length", spell(*length, kLength));
  return section;
}

std::string pins_map(const PlanPins& pins, Spelling spell) {
  return fmt::format("{{cutoff: {}, shape: {}, mesh: {}, order: {}, interpolation: {}}}",
                     spell.or_auto(pins.cutoff, kLength), or_auto(pins.shape, real),
                     or_auto(pins.mesh, mesh), or_auto(pins.order, whole),
                     or_auto(pins.interpolation, kInterpolationChoices));
}

Section compute_section(const ComputeSettings& compute, bool pins_apart, Spelling spell) {
  const std::string ewald =
      pins_apart ? fmt::format("{{product: {}, block: {}}}", pins_map(compute.product_pins, spell),
                               pins_map(compute.block_pins, spell))
                 : pins_map(compute.product_pins, spell);
  return {"compute",
          {Entry("placement", or_auto(compute.placement, kPlacementChoices)),
           Entry("precision", or_auto(compute.precision, kPrecisionChoices)),
           Entry("threads", or_auto(compute.threads, whole)),
           Entry("gpus", fmt::format("[{}]", fmt::join(compute.gpus, ", "))),
           Entry("memory", or_auto(compute.memory_bytes, memory)),
           Entry("reproducible", choice_name(kTruthChoices, compute.reproducible)),
           Entry("ewald", ewald)}};
}

/// The sections that a stage may change.
std::vector<Section> sections_of(const Config& stage, const Config& whole_run) {
  // One spelling for all stages, since a pin for one plan would outlast a later one for both.
  const bool pins_apart = std::ranges::any_of(stages_of(whole_run), [](const Config& each) {
    return each.compute.product_pins != each.compute.block_pins;
  });
  const Spelling spell{stage.fluid.temperature.has_value()};
  const std::optional<double> limit = stage.run.wall_seconds;
  return {
      fluid_section(stage.fluid, spell),
      {"flow", {Entry("shear_rate", spell(stage.flow.shear_rate, kRate))}},
      forces_section(stage, spell),
      hydrodynamics_section(stage.hydrodynamics),
      electrostatics_section(stage.electrostatics, spell),
      compute_section(stage.compute, pins_apart, spell),
      {"run",
       {Entry("dt", spell(stage.run.dt, kTime)), Entry("steps", std::to_string(stage.run.steps)),
        Entry("seed", std::to_string(stage.run.seed)),
        Entry("max_move", spell.or_auto(stage.run.max_move, kLength)),
        Entry("wall_time", limit ? real(*limit) + " s" : "null")}},
      {"output",
       {Entry("directory", yaml_string(whole_run.output.directory.string())),
        Entry("trajectory", fmt::format("{{every: {}}}", stage.output.trajectory_every)),
        Entry("observables", fmt::format("{{every: {}}}", stage.output.observables_every)),
        Entry("checkpoint",
              fmt::format("{{every: {}, wall_time: {} s}}", stage.output.checkpoint_every,
                          real(stage.output.checkpoint_seconds)))}}};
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
  if (pairs.empty() || section.name == "fluid" || section.name == "flow" || section.name == "run") {
    return fmt::format("{}{}: {{{}}}\n", indent, section.name, fmt::join(pairs, ", "));
  }
  std::string text = fmt::format("{}{}:\n", indent, section.name);
  for (const std::string& pair : pairs) text += fmt::format("{}  {}\n", indent, pair);
  return text;
}

}  // namespace

std::string to_yaml(const Config& config) {
  std::vector<Section> before = sections_of(config, config);
  const Spelling spell{config.fluid.temperature.has_value()};
  std::string text = fmt::format("format_version: {}\n", kConfigFormat) +
                     text_of(before.front(), "") + box_section(config.box, spell) +
                     particles_section(config.particles, spell);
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
