#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "app/config/origin.hpp"

namespace perrin {

/// A configuration as it was written: plain values, with no aliases and nothing interpreted yet.
struct Node {
  enum class Kind {
    kBlank,  ///< nothing after the colon: an empty section, or a value that was forgotten
    kNull,   ///< `null`: as if the key were absent
    kScalar,
    kList,
    kMap
  };

  Kind kind = Kind::kBlank;
  std::string name;            ///< its key, if the parent is a map
  std::string text;            ///< of a scalar
  std::vector<Node> children;  ///< of a list or map, in the order written
  Origin origin;

  [[nodiscard]] const Node* find(std::string_view key) const {
    if (kind != Kind::kMap) return nullptr;
    for (const Node& child : children) {
      if (child.name == key) return &child;
    }
    return nullptr;
  }
  [[nodiscard]] Node* find(std::string_view key) {
    return const_cast<Node*>(std::as_const(*this).find(key));
  }
};

}  // namespace perrin
