#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "app/config/tree.hpp"

namespace perrin {

inline constexpr std::size_t kLargestYamlBytes = std::size_t{256} << 10;
inline constexpr std::size_t kLargestTreeBytes = std::size_t{32} << 20;  ///< with aliases expanded
inline constexpr std::size_t kDeepestNesting = 32;

/// One document, with aliases and merge keys expanded. `start` is where the text begins; if it has
/// no line, neither have the nodes. Throws InputError.
Node parse_yaml(std::string_view text, const Origin& start);

Node read_yaml_file(const std::filesystem::path& file);

/// `text` as a key or value that reads back the same, inside brackets too.
std::string yaml_string(const std::string& text);

}  // namespace perrin
