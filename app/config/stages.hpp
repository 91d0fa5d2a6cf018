#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/config/tree.hpp"

namespace perrin {

/// A whole configuration, as it stands in one stage.
struct StageTree {
  std::string name;
  Node tree;
};

/// Lays each of `root`'s stages over the one before. Empty if it has none.
std::vector<StageTree> expand_stages(const Node& root);

/// A warning for each key, or `KEY=VALUE`, that a stage overrides in its turn. `source` gave them.
std::vector<std::string> overrides_hidden_by_stages(const Node& root,
                                                    std::span<const std::string> overrides,
                                                    std::string_view source = "--set");

}  // namespace perrin
