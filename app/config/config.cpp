#include "app/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/config/field.hpp"
#include "app/config/overrides.hpp"
#include "app/config/sections.hpp"
#include "app/config/yaml.hpp"

namespace perrin {
namespace {

const Node* find_given(const Node& root, std::string_view key) {
  const Node* node = &root;
  for (const std::string_view name : split(key, '.')) {
    node = node->find(name);
    if (node == nullptr || node->kind == Node::Kind::kNull) return nullptr;
  }
  return node;
}

/// The keys that can give the setting `key`: a box has three forms, and a pin may be written for
/// one plan or for both.
std::vector<std::string> spellings_of(const std::string& key) {
  if (key == "box") return {"box.volume_fraction", "box.size", "box.vectors"};
  const Words path = split(key, '.');
  if (path.size() < 3 || !key.starts_with("compute.ewald.")) return {key};
  const std::string pin(path.back());
  if (path.size() > 3) return {key, "compute.ewald." + pin};
  return {key, "compute.ewald.product." + pin, "compute.ewald.block." + pin};
}

void allow_sections(const Field& root) {
  root.allow_keys(
      {"fluid", "box", "particles", "forces", "hydrodynamics", "compute", "run", "output"},
      {"stages", "flow", "electrostatics"});
}

/// Refuses the keys of `section` that a command has no use for, and would otherwise ignore.
void refuse_unused(const Field& section, const Words& unused, std::string_view command,
                   std::string_view used) {
  for (const std::string_view name : unused) {
    if (section[name].given()) {
      section[name].fail(fmt::format("does not apply to 'perrin {}'; it takes {}", command, used));
    }
  }
}

void require_equal_radii(const Field& types_field, const std::vector<TypeConfig>& types) {
  const TypeConfig& first = types.front();
  const auto other = std::ranges::find_if(
      types, [&](const TypeConfig& type) { return type.radius != first.radius; });
  if (other == types.end()) return;
  types_field[other->name]["radius"].fail(
      fmt::format("is {} and that of {} is {}, but unequal radii with hydrodynamics.model: rpy are "
                  "not supported in this version; make them equal, or use model: none",
                  other->radius, in_quotes(first.name), first.radius));
}

Config read_config(Node written, const std::filesystem::path& directory) {
  const auto tree = std::make_shared<const Node>(std::move(written));
  const Field root(*tree);
  allow_sections(root);

  Config config;
  config.fluid = read_fluid(root["fluid"]);
  config.box = read_box(root["box"]);
  config.particles = read_particles(root["particles"], directory);
  config.forces = read_forces(root["forces"], config.particles.types);
  config.hydrodynamics = read_hydrodynamics(root["hydrodynamics"]);
  config.compute = read_compute(root["compute"]);
  config.run = read_run(root["run"]);
  config.output = read_output(root["output"], config.run.steps);
  config.origins = Origins(tree);

  if (!config.particles.file && std::holds_alternative<BoxFromStartFile>(config.box)) {
    root["box"].fail("missing; give {volume_fraction: 0.2}, {size: 40} or {vectors: [...]}");
  }
  if (config.hydrodynamics.model == HydrodynamicModel::kRpy) {
    require_equal_radii(root["particles"]["types"], config.particles.types);
  }
  return config;
}

Node tree_of(std::span<const std::string> overrides) {
  Node tree;
  apply_overrides(tree, overrides);
  return tree;
}

}  // namespace

InputError Origins::locate(const SettingError& error) const {
  std::string key = error.key();
  Origin origin;
  if (tree_) {
    origin = tree_->origin;  // for a default, which has no line
    for (const std::string& spelling : spellings_of(error.key())) {
      if (const Node* node = find_given(*tree_, spelling)) {
        key = spelling;
        origin = node->origin;
        break;
      }
    }
  }
  InputError located(message_at(origin, key, error.what()));
  return located;
}

Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides) {
  Node tree = read_yaml_file(file);
  // An override would replace such a file, and hide what is wrong with it.
  if (tree.kind != Node::Kind::kMap) allow_sections(Field(tree));
  apply_overrides(tree, overrides);
  return read_config(std::move(tree), file.parent_path());
}

Config load_bench_config(std::string_view defaults, std::span<const std::string> overrides) {
  constexpr std::string_view kUsed =
      "--particles, and the keys fluid, forces, hydrodynamics, compute, run and "
      "box.volume_fraction";
  const Node typed = tree_of(overrides);
  refuse_unused(Field(typed), {"particles", "output"}, "bench", kUsed);
  refuse_unused(Field(typed)["box"], {"size", "vectors"}, "bench", kUsed);

  Node tree = parse_yaml(defaults, {});
  apply_overrides(tree, overrides);
  return read_config(std::move(tree), {});
}

ApplyConfig load_apply_config(std::span<const std::string> overrides) {
  constexpr std::string_view kUsed = "fluid, hydrodynamics, compute and run.seed";
  const auto tree = std::make_shared<const Node>(tree_of(overrides));
  const Field root(*tree);
  allow_sections(root);
  refuse_unused(root, {"box", "particles", "forces", "output"}, "apply", kUsed);
  refuse_unused(root["run"], {"dt", "steps"}, "apply", kUsed);
  root["run"].allow_keys({"seed"});
  return {read_fluid(root["fluid"]), read_hydrodynamics(root["hydrodynamics"]),
          read_compute(root["compute"]), read_seed(root["run"]["seed"]), Origins(tree)};
}

SimulationSettings simulation_settings(const Config& config) {
  SimulationSettings settings;
  settings.fluid = config.fluid;
  settings.forces = config.forces;
  settings.hydrodynamics = config.hydrodynamics;
  settings.compute = config.compute;
  settings.dt = config.run.dt;
  settings.seed = config.run.seed;
  settings.expected_steps = config.run.steps;
  return settings;
}

}  // namespace perrin
