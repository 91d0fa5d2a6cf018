#pragma once

#include <span>
#include <string>
#include <string_view>

#include "app/config/tree.hpp"

namespace perrin {

/// Replaces what is at the dotted `key` with `value`, making the maps on the way. One form of box
/// replaces another. A null stays in the tree, so that its key's spelling is checked like any
/// other. A stage is reached by its name, as in `stages.measure.run.steps`.
void set_key(Node& root, std::string_view key, Node value);

/// Lays one section of a stage over the same section of `root`. Maps are merged key by key, except
/// that a force given with its `kind` is a new one; any other value replaces what was there.
void lay_over(Node& root, const Node& section);

/// The `name` of a stage as it was written, or else stage1, stage2 and so on by its place.
std::string stage_name(const Node& stage, std::size_t index);

/// `set_key` for what the user typed: it refuses a blank, and the removal of a misspelt name.
void override_key(Node& root, std::string_view key, Node value);

/// Applies the `KEY=VALUE` of each `--set`, in order.
void apply_overrides(Node& root, std::span<const std::string> overrides);

}  // namespace perrin
