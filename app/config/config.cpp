#include "app/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/config/field.hpp"
#include "app/config/overrides.hpp"
#include "app/config/sections.hpp"
#include "app/config/stages.hpp"
#include "app/config/yaml.hpp"
#include "app/formats.hpp"
#include "core/dynamics/force_tables.hpp"
#include "core/dynamics/shear.hpp"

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
  require_format(root, kConfigFormat);
  if (root["base"].given()) root["base"].fail("this file describes a sweep; use `perrin sweep`");
  root.allow_keys({"format_version", "fluid", "flow", "box", "particles", "forces", "hydrodynamics",
                   "electrostatics", "compute", "run", "stages", "output"});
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

/// Refuses a Coulomb force that could only be a mistake.
void check_coulomb(const Field& forces, const Config& config) {
  const Force* earlier = nullptr;
  for (const Force& force : config.forces) {
    const auto* coulomb = std::get_if<CoulombForce>(&force.law);
    if (coulomb == nullptr) continue;
    const Field entry = forces[force.name];
    if (earlier != nullptr) {
      entry.fail(
          fmt::format("{} is already the Coulomb force; keep one", in_quotes(earlier->name)));
    }
    earlier = &force;
    if (coulomb->bjerrum_length && config.fluid.kT == 0) {
      entry["bjerrum_length"].fail("gives no force when fluid.kT is 0; give permittivity instead");
    }
    bool charged = false;
    for (std::size_t type = 0; type < config.particles.types.size(); ++type) {
      charged = charged || (force.acts_on(type) && config.particles.types[type].charge != 0);
    }
    if (!charged) entry.fail("no type that it acts on has a charge; give one, such as charge: -1");
  }
}

void note_idle_charges(Config& config) {
  const auto has_coulomb = [](const Config& stage) {
    return has_force<CoulombForce>(stage.forces);
  };
  if (std::ranges::any_of(stages_of(config), has_coulomb)) return;
  const auto is_neutral = [](const TypeConfig& type) { return type.charge.value_or(0) == 0; };
  if (std::ranges::all_of(config.particles.types, is_neutral)) return;
  config.notes.emplace_back("the charges exert no force, since no force has kind: coulomb");
}

std::string in_stage(const std::string& problem, const std::string& stage_name) {
  if (stage_name.empty()) return problem;
  return fmt::format("{} (in stage {})", problem, in_quotes(stage_name));
}

void shorten_window_under_shear(Config& stage) {
  constexpr double kRounding = 1 + 1e-9;
  const double steps =
      kRounding * kMostStrainInWindow / std::abs(stage.flow.shear_rate * stage.run.dt);
  int& window = stage.hydrodynamics.window;
  if (stage.hydrodynamics.model == HydrodynamicModel::kNone || window <= std::max(1.0, steps))
    return;
  window = std::max(1, static_cast<int>(steps));
  stage.notes.push_back(in_stage(fmt::format("hydrodynamics.window is shortened to {}, since the "
                                             "mobility stays frozen for a strain of {} at most",
                                             window, kMostStrainInWindow),
                                 stage.stage_name));
}

std::optional<double> read_wall_time(const Field& run) {
  return run["wall_time"].given() ? std::optional(run["wall_time"].duration()) : std::nullopt;
}

Field in_units_of(const Fluid& fluid, const Field& root) {
  return root.with_kT(fluid.temperature ? std::optional(fluid.kT) : std::nullopt);
}

/// The sections that are whole without a stage's help.
Config read_model(const Field& written, const std::filesystem::path& directory,
                  StartFile start_file) {
  allow_sections(written);
  Config config;
  config.fluid = read_fluid(written["fluid"]);
  const Field root = in_units_of(config.fluid, written);
  config.flow = read_flow(root["flow"]);
  config.box = read_box(root["box"]);
  config.particles = read_particles(root["particles"], directory, start_file);
  config.forces = read_forces(root["forces"], config.particles.types, directory);
  config.hydrodynamics = read_hydrodynamics(root["hydrodynamics"]);
  config.electrostatics =
      read_electrostatics(root["electrostatics"], config.hydrodynamics.tolerance);
  config.compute = read_compute(root["compute"]);
  if (!config.particles.file && std::holds_alternative<BoxFromStartFile>(config.box)) {
    root["box"].fail("missing; give {volume_fraction: 0.2}, {size: 40}, {vectors: [...]} or open");
  }
  return config;
}

Config read_stage(StageTree stage, const std::filesystem::path& directory,
                  StartFile start_file) try {
  const auto tree = std::make_shared<const Node>(std::move(stage.tree));
  const Field root(*tree);
  Config config = read_model(root, directory, start_file);
  config.run = read_run(in_units_of(config.fluid, root)["run"]);
  config.run.wall_seconds = read_wall_time(root["run"]);
  config.output = read_output(root["output"], config.run.steps);
  config.origins = Origins(tree, stage.name);
  config.stage_name = stage.name;
  check_coulomb(root["forces"], config);
  shorten_window_under_shear(config);
  return config;
} catch (const InputError& error) {
  throw InputError(in_stage(error.what(), stage.name));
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
  InputError located(message_at(origin, key, in_stage(error.what(), stage_name_)));
  return located;
}

bool Origins::gives(std::string_view key) const {
  return tree_ && find_given(*tree_, key) != nullptr;
}

Config read_config(Node written, const std::filesystem::path& directory,
                   std::span<const std::string> overrides, StartFile start_file) {
  // An override would replace such a file, and hide what is wrong with it.
  if (written.kind != Node::Kind::kMap) allow_sections(Field(written));
  apply_overrides(written, overrides);
  const Field root(written);
  if (!root["stages"].given()) {
    Config config = read_stage({{}, std::move(written)}, directory, start_file);
    note_idle_charges(config);
    return config;
  }

  // Mistakes count even in what the first stage overrides.
  const Config shared = read_model(root, directory, start_file);
  const std::filesystem::path output = read_output(root["output"], 1).directory;
  const std::uint64_t seed = read_seed(root["run"]["seed"]);
  std::vector<Config> stages;
  std::vector<std::string> notes = overrides_hidden_by_stages(written, overrides);
  std::uint64_t step = 0;
  double time = 0;
  double strain = 0;
  for (StageTree& tree : expand_stages(written)) {
    const bool has_seed = find_given(tree.tree, "run.seed") != nullptr;
    Config& stage = stages.emplace_back(read_stage(std::move(tree), directory, start_file));
    if (stage.fluid.temperature.has_value() != shared.fluid.temperature.has_value()) {
      root["stages"].fail(
          "a stage cannot turn physical units on or off; give fluid.temperature for the whole run");
    }
    if (!has_seed) stage.run.seed = seed;
    // These stay even where a stage removes their whole section.
    stage.compute.threads = shared.compute.threads;
    stage.compute.gpus = shared.compute.gpus;
    stage.compute.reproducible = shared.compute.reproducible;
    stage.run.wall_seconds = read_wall_time(root["run"]);
    stage.output.directory = output;
    stage.first_step = step;
    stage.start_time = time;
    stage.start_strain = strain;
    step += stage.run.steps;
    time = stage.time_after(stage.run.steps);
    strain = stage.strain_after(stage.run.steps);
    notes.insert(notes.end(), stage.notes.begin(), stage.notes.end());
    if (step > kMostSteps) {
      root["stages"].fail(fmt::format("their steps add up to more than {}", kMostSteps));
    }
  }
  Config config = stages.front();
  config.stage_name.clear();
  config.stages = std::move(stages);
  config.notes = std::move(notes);
  note_idle_charges(config);
  config.origins = Origins(std::make_shared<const Node>(std::move(written)));
  return config;
}

Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides,
                   StartFile start_file) {
  return read_config(read_yaml_file(file), file.parent_path(), overrides, start_file);
}

Config parse_config(std::string_view yaml, std::span<const std::string> overrides,
                    StartFile start_file) {
  return read_config(parse_yaml(yaml, {}), {}, overrides, start_file);
}

Config load_bench_config(std::string_view defaults, std::span<const std::string> overrides) {
  constexpr std::string_view kUsed =
      "--particles, and the keys fluid, flow, forces, hydrodynamics, electrostatics, compute, run "
      "and "
      "box.volume_fraction";
  const Node typed = tree_of(overrides);
  refuse_unused(Field(typed), {"particles", "stages", "output"}, "bench", kUsed);
  refuse_unused(Field(typed)["run"], {"wall_time"}, "bench", "a number of steps");
  refuse_unused(Field(typed)["fluid"], {"temperature"}, "bench", "bare numbers");
  if (!Field(typed)["box"].is_word("open"))
    refuse_unused(Field(typed)["box"], {"size", "vectors"}, "bench", kUsed);
  return parse_config(defaults, overrides);
}

ApplyConfig load_apply_config(std::span<const std::string> overrides) {
  return read_apply_config(tree_of(overrides));
}

ApplyConfig read_apply_config(Node written) {
  constexpr std::string_view kUsed = "fluid, hydrodynamics, electrostatics, compute and run.seed";
  const auto tree = std::make_shared<const Node>(std::move(written));
  const Field root(*tree);
  allow_sections(root);
  refuse_unused(root, {"flow", "box", "particles", "forces", "stages", "output"}, "apply", kUsed);
  refuse_unused(root["run"], {"dt", "steps", "max_move", "wall_time"}, "apply", kUsed);
  root["run"].allow_keys({"seed"});
  refuse_unused(root["fluid"], {"temperature"}, "apply", "bare numbers");
  const HydrodynamicSettings hydrodynamics = read_hydrodynamics(root["hydrodynamics"]);
  return {read_fluid(root["fluid"]),
          hydrodynamics,
          read_compute(root["compute"]),
          read_seed(root["run"]["seed"]),
          Origins(tree),
          read_electrostatics(root["electrostatics"], hydrodynamics.tolerance)};
}

ApplyConfig load_validate_config(std::span<const std::string> overrides) {
  constexpr std::string_view kUsed =
      "compute, electrostatics.tolerance, run.seed, and hydrodynamics but for its model";
  const Node typed = tree_of(overrides);
  const Field root(typed);
  refuse_unused(root, {"fluid", "flow", "box", "particles", "forces", "stages", "output"},
                "validate", kUsed);
  refuse_unused(root["electrostatics"], {"screening_length"}, "validate", kUsed);
  refuse_unused(root["hydrodynamics"], {"model"}, "validate", kUsed);
  refuse_unused(root["run"], {"dt", "steps", "max_move", "wall_time"}, "validate", kUsed);
  return load_apply_config(overrides);
}

SimulationSettings simulation_settings(const Config& config) {
  SimulationSettings settings;
  settings.fluid = config.fluid;
  settings.flow = config.flow;
  settings.forces = config.forces;
  settings.hydrodynamics = config.hydrodynamics;
  settings.electrostatics = config.electrostatics;
  settings.compute = config.compute;
  settings.dt = config.run.dt;
  settings.max_move = config.run.max_move;
  settings.seed = config.run.seed;
  settings.first_step = config.first_step;
  settings.expected_steps = config.run.steps;
  return settings;
}

ComputeSettings machine_settings(const Config& config) {
  const auto need_of_gpu = [](const Config& stage) {
    if (!stage.compute.placement) return 1;
    return *stage.compute.placement == Placement::kCpu ? 0 : 2;
  };
  const std::span<const Config> stages = stages_of(config);
  return std::ranges::max_element(stages, {}, need_of_gpu)->compute;
}

}  // namespace perrin
