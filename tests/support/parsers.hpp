#pragma once

#include <string_view>

namespace perrin {

/// Gives the rest of `input` to the parser that its first character names: c for a configuration, s
/// for --set, w for a sweep, x for XYZ and t for a table. Returns whether that accepted it. Throws
/// if it did anything but give a sound result or refuse with a printable line.
bool try_parser(std::string_view input);

}  // namespace perrin
