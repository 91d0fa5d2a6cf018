#include "app/config/stages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/config/field.hpp"
#include "app/config/overrides.hpp"

namespace perrin {
namespace {

void check_keys(const Field& stage) {
  for (const Field& fixed :
       {stage["box"], stage["particles"], stage["output"]["directory"], stage["compute"]["threads"],
        stage["compute"]["gpus"], stage["compute"]["reproducible"], stage["run"]["wall_time"]}) {
    if (fixed.written()) fixed.fail("cannot change between stages; give it once, outside 'stages'");
  }
  if (stage["stages"].written()) stage["stages"].fail("a stage cannot have stages; use one list");
  for (const std::string_view key : {"steps", "dt"}) {
    if (stage[key].written()) stage[key].fail(fmt::format("write run: {{{}: ...}}", key));
  }
  stage.allow_keys({"name", "fluid", "flow", "forces", "hydrodynamics", "electrostatics", "compute",
                    "run", "output"});
}

/// A name is a part of dotted keys, and is written into files and pages.
void check_name(const Field& name) {
  constexpr std::string_view kExpected = "a name of letters, digits, spaces, '_' and '-'";
  const auto is_allowed = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == ' ' || c == '_' || c == '-';
  };
  const std::string& text = name.text(kExpected);
  if (!is_printable_utf8(text) || !std::ranges::all_of(text, is_allowed)) {
    name.fail_expecting(kExpected);
  }
}

/// Whether `stage` decides the dotted `key`, by giving it or by removing a section above it.
bool decides(const Node& stage, std::string_view key) {
  const Node* node = &stage;
  for (const std::string_view name : split(key, '.')) {
    if (node->kind == Node::Kind::kNull) return true;
    node = node->find(name);
    if (node == nullptr) return false;
  }
  return true;
}

}  // namespace

std::vector<StageTree> expand_stages(const Node& root) {
  const Field list = Field(root)["stages"];
  if (!list.given()) return {};
  if (!list.is_list() || list.items().empty()) {
    list.fail_expecting("a list of stages, each as '- {name: measure, run: {steps: 1000}}'");
  }
  Node tree = root;
  std::erase_if(tree.children, [](const Node& node) { return node.name == "stages"; });

  std::vector<StageTree> stages;
  for (const Field& stage : list.items()) {
    const Node& written = root.find("stages")->children[stages.size()];
    if (written.kind != Node::Kind::kMap) stage.fail_expecting("a stage, such as {name: measure}");
    check_keys(stage);
    if (stage["name"].given()) check_name(stage["name"]);
    const std::string name = stage_name(written, stages.size());
    if (std::ranges::count(stages, name, &StageTree::name) > 0) {
      stage["name"].fail(
          fmt::format("two stages are called {}; give each its own name", in_quotes(name)));
    }
    for (const Node& section : written.children) {
      if (section.name != "name") lay_over(tree, section);
    }
    stages.push_back({name, tree});
  }
  return stages;
}

std::vector<std::string> overrides_hidden_by_stages(const Node& root,
                                                    std::span<const std::string> overrides,
                                                    std::string_view source) {
  std::vector<std::string> warnings;
  const Node* list = root.find("stages");
  if (list == nullptr) return warnings;
  for (const std::string_view assignment : overrides) {
    const std::string_view key = trimmed(assignment.substr(0, assignment.find('=')));
    const auto stage =
        std::ranges::find_if(list->children, [&](const Node& node) { return decides(node, key); });
    if (stage == list->children.end()) continue;
    const std::string name = stage_name(*stage, stage - list->children.begin());
    warnings.push_back(fmt::format(
        "warning: stage {} overrides {} {}; to change it from there on, set stages.{}.{}",
        in_quotes(name), source, assignment, name, key));
  }
  return warnings;
}

}  // namespace perrin
