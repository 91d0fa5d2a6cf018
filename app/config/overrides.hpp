#pragma once

#include <span>
#include <string>
#include <string_view>

#include "app/config/tree.hpp"

namespace perrin {

/// Replaces what is at the dotted `key` with `value`, making the maps on the way. One form of box
/// replaces another. A null stays in the tree, so that its key's spelling is checked like any
/// other.
void set_key(Node& root, std::string_view key, Node value);

/// Applies the `KEY=VALUE` of each `--set`, in order.
void apply_overrides(Node& root, std::span<const std::string> overrides);

}  // namespace perrin
