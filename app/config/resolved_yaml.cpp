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
  const auto& [a, b, c] = std::get<Box>(box).vectors();
  const bool has_edges = a == Vec3d{std::abs(a.x), 0, 0} && b == Vec3d{0, std::abs(b.y), 0} &&
                         c == Vec3d{0, 0, std::abs(c.z)};
  if (!has_edges)
    return fmt::format("box: {{vectors: [{}, {}, {}]}}\n", vector(a), vector(b), vector(c));
  return fmt::format("box: {{size: {}}}\n",
                     a.x == b.y && b.y == c.z ? real(a.x) : vector({a.x, b.y, c.z}));
}

std::string particles_section(const ParticlesConfig& particles) {
  std::string text = "particles:\n";
  if (particles.file) {
    text += fmt::format("  file: {}\n  frame: {}\n", yaml_string(particles.file->string()),
                        particles.frame);
  }
  text += "  types:\n";
  for (const TypeConfig& type : particles.types) {
    text += fmt::format("    {}: {{radius: {}{}}}\n", yaml_string(type.name), real(type.radius),
                        type.count ? fmt::format(", count: {}", *type.count) : "");
  }
  return text;
}

std::string law_keys(const Repulsion& law) {
  return "kind: repulsion, stiffness: " + real(law.stiffness);
}

std::string law_keys(const ConstantForce& law) {
  return "kind: constant, force: " + vector(law.force);
}

std::string forces_section(const std::vector<Force>& forces, const std::vector<TypeConfig>& types) {
  std::string text = forces.empty() ? "forces: {}\n" : "forces:\n";
  for (const Force& force : forces) {
    std::vector<std::string> names;
    names.reserve(force.types.size());
    for (const int type : force.types) names.push_back(yaml_string(types[type].name));
    text += fmt::format("  {}: {{{}{}}}\n", yaml_string(force.name),
                        std::visit([](const auto& law) { return law_keys(law); }, force.law),
                        names.empty() ? "" : fmt::format(", types: [{}]", fmt::join(names, ", ")));
  }
  return text;
}

std::string hydrodynamics_section(const HydrodynamicSettings& settings) {
  return fmt::format("hydrodynamics:\n  model: {}\n  tolerance: {}\n  window: {}\n  sampler: {}\n",
                     choice_name(kModelChoices, settings.model), real(settings.tolerance),
                     settings.window, choice_name(kSamplerChoices, settings.sampler));
}

std::string pins_map(const PlanPins& pins) {
  return fmt::format("{{cutoff: {}, shape: {}, mesh: {}, order: {}, interpolation: {}}}",
                     or_auto(pins.cutoff, real), or_auto(pins.shape, real),
                     or_auto(pins.mesh, mesh), or_auto(pins.order, whole),
                     or_auto(pins.interpolation, kInterpolationChoices));
}

std::string compute_section(const ComputeSettings& compute) {
  const std::string ewald =
      compute.product_pins == compute.block_pins
          ? " " + pins_map(compute.product_pins)
          : fmt::format("\n    product: {}\n    block: {}", pins_map(compute.product_pins),
                        pins_map(compute.block_pins));
  return fmt::format(
      "compute:\n  placement: {}\n  precision: {}\n  threads: {}\n  gpus: [{}]\n  memory: {}\n  "
      "ewald:{}\n",
      or_auto(compute.placement, kPlacementChoices), or_auto(compute.precision, kPrecisionChoices),
      or_auto(compute.threads, whole), fmt::join(compute.gpus, ", "),
      or_auto(compute.memory_bytes, memory), ewald);
}

}  // namespace

std::string to_yaml(const Config& config) {
  std::string text = fmt::format("fluid: {{viscosity: {}, kT: {}}}\n", real(config.fluid.viscosity),
                                 real(config.fluid.kT));
  text += box_section(config.box);
  text += particles_section(config.particles);
  text += forces_section(config.forces, config.particles.types);
  text += hydrodynamics_section(config.hydrodynamics);
  text += compute_section(config.compute);
  text += fmt::format("run: {{dt: {}, steps: {}, seed: {}}}\n", real(config.run.dt),
                      config.run.steps, config.run.seed);
  text +=
      fmt::format("output:\n  directory: {}\n  trajectory: {{every: {}}}\n",
                  yaml_string(config.output.directory.string()), config.output.trajectory_every);
  return text;
}

}  // namespace perrin
