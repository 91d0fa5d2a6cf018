#pragma once

#include <string>
#include <vector>

#include "app/config/field.hpp"

namespace perrin::sweep {

inline constexpr std::size_t kMostRuns = 100000;

/// What a varied key takes: a list, or a range. `node` is that of `field`. A range takes its
/// memory from `spare_bytes`.
std::vector<Node> read_values(const Field& field, const Node& node, std::size_t& spare_bytes);

/// A value as YAML on one line, with each number in its shortest form.
std::string text_of(const Node& value);

}  // namespace perrin::sweep
