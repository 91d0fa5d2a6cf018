#include "app/config/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/config/words.hpp"
#include "app/config/yaml.hpp"

namespace perrin {
namespace {

using Kind = Node::Kind;

Node& find_or_add(Node& parent, std::string_view name, const Origin& origin) {
  if (Node* child = parent.find(name)) return *child;
  if (parent.kind != Kind::kMap) {
    parent.kind = Kind::kMap;
    parent.children.clear();
  }
  Node& child = parent.children.emplace_back();
  child.name = name;
  child.origin = origin;
  return child;
}

bool is_box_form(std::string_view name) {
  return name == "volume_fraction" || name == "size" || name == "vectors";
}

/// The user names forces and types, so no list of keys would catch `forces.gravty=null`.
void refuse_misspelt_removal(const Node& root, std::string_view key, const Origin& origin) {
  const std::size_t dot = key.rfind('.');
  const std::string_view section = key.substr(0, dot);
  if (dot == std::string_view::npos || (section != "forces" && section != "particles.types"))
    return;
  const Node* map = &root;
  for (const std::string_view part : split(section, '.')) {
    map = map->find(part);
    if (map == nullptr) return;
  }
  const std::string_view name = key.substr(dot + 1);
  Words names;
  for (const Node& entry : map->children) names.emplace_back(entry.name);
  if (map->find(name) == nullptr && closest_word(name, names)) {
    fail_at(origin, key, "there is none of this name to remove; " + suggestion(name, names));
  }
}

void merge(Node& parent, const Node& change, bool replace_whole) {
  Node& target = find_or_add(parent, change.name, change.origin);
  const bool is_section = change.kind == Kind::kMap || change.kind == Kind::kBlank;
  if (replace_whole || !is_section || target.kind != Kind::kMap) {
    target = change;
    return;
  }
  for (const Node& child : change.children) {
    merge(target, child, change.name == "forces" && child.find("kind") != nullptr);
  }
}

/// `path` starts with `stages` and a stage's name.
void set_in_stage(Node& root, const Words& path, Node value) {
  const std::string key = fmt::format("stages.{}", path[1]);
  Node* list = root.find("stages");
  if (list == nullptr || list->kind != Kind::kList || list->children.empty()) {
    fail_at(value.origin, key, "the configuration has no list of stages");
  }
  std::vector<std::string> names;
  for (const Node& stage : list->children) names.push_back(stage_name(stage, names.size()));
  const auto index = std::ranges::find(names, path[1]) - names.begin();
  if (index == std::ssize(names)) {
    fail_at(value.origin, key,
            fmt::format("no stage is called {}; {}", in_quotes(path[1]),
                        suggestion(path[1], Words(names.begin(), names.end()))));
  }
  if (path.size() > 2) {
    set_key(list->children[index], fmt::format("{}", fmt::join(path.begin() + 2, path.end(), ".")),
            std::move(value));
  } else if (value.kind == Kind::kNull) {
    list->children.erase(list->children.begin() + index);
    if (list->children.empty()) list->kind = Kind::kNull;
  } else {
    if (value.kind == Kind::kMap && value.find("name") == nullptr) {
      value.children.push_back({Kind::kScalar, "name", names[index], {}, value.origin});
    }
    list->children[index] = std::move(value);
  }
}

}  // namespace

std::string stage_name(const Node& stage, std::size_t index) {
  const Node* name = stage.find("name");
  if (name != nullptr && name->kind == Kind::kScalar) return name->text;
  return fmt::format("stage{}", index + 1);
}

void lay_over(Node& root, const Node& section) {
  for (const Node& entry : section.children) {
    if (entry.kind != Kind::kNull) continue;
    refuse_misspelt_removal(root, fmt::format("{}.{}", section.name, entry.name), entry.origin);
  }
  merge(root, section, false);
}

void set_key(Node& root, std::string_view key, Node value) {
  const Words path = split(key, '.');
  if (path.size() > kDeepestNesting || std::ranges::any_of(path, &std::string_view::empty)) {
    fail_at(value.origin, "", "the key must be a dotted path such as run.steps");
  }
  if (path.size() > 1 && path[0] == "stages") {
    set_in_stage(root, path, std::move(value));
    return;
  }
  if (path.size() == 2 && path[0] == "box" && is_box_form(path[1]) && value.kind != Kind::kNull) {
    std::erase_if(find_or_add(root, "box", value.origin).children,
                  [](const Node& entry) { return is_box_form(entry.name); });
  }
  Node* node = &root;
  for (const std::string_view name : path) node = &find_or_add(*node, name, value.origin);
  value.name = path.back();
  *node = std::move(value);
}

void override_key(Node& root, std::string_view key, Node value) {
  if (value.kind == Kind::kBlank) {
    fail_at(value.origin, key, "has no value; give one, or null to remove the key");
  }
  if (value.kind == Kind::kNull) refuse_misspelt_removal(root, key, value.origin);
  set_key(root, key, std::move(value));
}

void apply_overrides(Node& root, std::span<const std::string> overrides) {
  for (const std::string_view assignment : overrides) {
    const Origin origin{std::string("--set ").append(assignment), 0};
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
      fail_at(origin, "", "write KEY=VALUE, such as run.steps=1000");
    }
    const std::string_view key = trimmed(assignment.substr(0, equals));
    Node value = parse_yaml(assignment.substr(equals + 1), origin);
    value.origin = origin;
    override_key(root, key, std::move(value));
  }
}

}  // namespace perrin
