#include "app/config/resumed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "app/config/words.hpp"
#include "app/config/yaml.hpp"

namespace perrin {
namespace {

using Values = std::map<std::string, std::string>;

std::string flow_text(const Node& node) {
  if (node.kind != Node::Kind::kList) return node.text;
  std::vector<std::string> items(node.children.size());
  std::ranges::transform(node.children, items.begin(), flow_text);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

void flatten(const Node& map, const std::string& prefix, Values& values) {
  for (const Node& node : map.children) {
    if (node.kind == Node::Kind::kMap) {
      flatten(node, prefix + node.name + ".", values);
    } else {
      values.emplace(prefix + node.name, flow_text(node));
    }
  }
}

/// A run may move to where its files have other paths, so a table counts by its rows and a start
/// file by its name.
Values values_of(Config stage) {
  Values values;
  stage.output.directory = "out";
  if (auto& file = stage.particles.file)
    values["particles.file"] = std::exchange(*file, "start").filename().string();
  for (Force& force : stage.forces) {
    auto* pair = std::get_if<PairForce>(&force.law);
    if (pair == nullptr || pair->knots.empty()) continue;
    pair->file = "table";
    std::string& rows = values["forces." + force.name + ".file"] = "rows";
    for (const Knot& knot : pair->knots)
      fmt::format_to(std::back_inserter(rows), " {},{}", knot.r, knot.energy);
  }
  flatten(parse_yaml(to_yaml(stage), {}), "", values);
  // Forces refer to types by their place in this list.
  for (const TypeConfig& type : stage.particles.types) values["particles.types"] += type.name + " ";
  return values;
}

void inherit_defaults(Config& stage, const Values& earlier) {
  const auto inherit = [&](const std::string& key, std::uint64_t& value) {
    if (!stage.origins.gives(key)) value = std::stoull(earlier.at(key));
  };
  inherit("run.seed", stage.run.seed);
  inherit("output.trajectory.every", stage.output.trajectory_every);
  inherit("output.observables.every", stage.output.observables_every);
}

template <class MayChange>
void require_same(const Config& stage, const Values& earlier, MayChange may_change) {
  const Values now = values_of(stage);
  const auto shown = [](const Values& values, const std::string& key) {
    return values.contains(key) ? in_quotes(values.at(key)) : "not set";
  };
  for (const Values* values : {&now, &earlier}) {
    for (const auto& [key, value] : *values) {
      const Values& others = values == &now ? earlier : now;
      if (may_always_change(key) || may_change(key)) continue;
      if (others.contains(key) && others.at(key) == value) continue;
      throw stage.origins.locate(SettingError(
          key, fmt::format("this is {}, and was {} in the run that is to be resumed; put that "
                           "back, or start a new run with the checkpoint as particles.file",
                           shown(now, key), shown(earlier, key))));
    }
  }
}

}  // namespace

bool may_always_change(std::string_view key) {
  constexpr std::array kFree{"compute.",      "output.directory", "output.checkpoint.",
                             "run.wall_time", "run.max_move",     "format_version"};
  return std::ranges::any_of(kFree, [&](const char* start) { return key.starts_with(start); });
}

std::vector<StageSettings> settings_by_stage(const Config& config) {
  std::vector<StageSettings> settings;
  for (const Config& stage : stages_of(config))
    settings.push_back({stage.stage_name, values_of(stage)});
  return settings;
}

void reconcile(Config& config, const std::vector<StageSettings>& earlier, RunPoint reached) {
  if (!std::ranges::equal(stages_of(config), earlier, {}, &Config::stage_name,
                          &StageSettings::name)) {
    Words names(earlier.size());
    std::ranges::transform(earlier, names.begin(), &StageSettings::name);
    throw config.origins.locate(SettingError(
        "stages", fmt::format("the run that is to be resumed has {}; put that back, or start a new "
                              "run with the checkpoint as particles.file",
                              names.front().empty() ? "none" : listed(names, "and"))));
  }
  for (std::size_t index = 0; index < earlier.size(); ++index) {
    Config& stage = config.stages.empty() ? config : config.stages[index];
    inherit_defaults(stage, earlier[index].values);
    require_same(stage, earlier[index].values, [&](const std::string& key) {
      if (index > reached.stage) return !key.starts_with("output.");
      return index == reached.stage && key == "run.steps";
    });
  }
  if (!config.stages.empty()) {
    config.run = config.stages.front().run;
    config.output.trajectory_every = config.stages.front().output.trajectory_every;
    config.output.observables_every = config.stages.front().output.observables_every;
  }

  const Config& stage = stages_of(config)[reached.stage];
  if (stage.run.steps < reached.step + (reached.stage_is_complete ? 0 : 1)) {
    throw stage.origins.locate(SettingError(
        "run.steps",
        fmt::format("the run has already taken {} steps; give more than that", reached.step)));
  }
}

bool computes_alike(const StageSettings& a, const StageSettings& b) {
  return std::ranges::all_of(a.values, [&](const auto& entry) {
    const auto other = b.values.find(entry.first);
    return !entry.first.starts_with("compute.") || (other != b.values.end() && *other == entry);
  });
}

}  // namespace perrin
