#include "app/config/overrides.hpp"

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

}  // namespace

void set_key(Node& root, std::string_view key, Node value) {
  const Words path = split(key, '.');
  if (path.size() > kDeepestNesting || std::ranges::any_of(path, &std::string_view::empty)) {
    fail_at(value.origin, "", "the key must be a dotted path such as run.steps");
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

void apply_overrides(Node& root, std::span<const std::string> overrides) {
  for (const std::string_view assignment : overrides) {
    const Origin origin{std::string("--set ").append(assignment), 0};
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
      fail_at(origin, "", "write KEY=VALUE, such as run.steps=1000");
    }
    const std::string_view key = trimmed(assignment.substr(0, equals));
    Node value = parse_yaml(assignment.substr(equals + 1), origin);
    if (value.kind == Kind::kBlank) {
      fail_at(origin, key, "has no value; give one, or null to remove the key");
    }
    if (value.kind == Kind::kNull) refuse_misspelt_removal(root, key, origin);
    set_key(root, key, std::move(value));
  }
}

}  // namespace perrin
