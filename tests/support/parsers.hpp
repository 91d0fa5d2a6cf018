#pragma once

#include <string_view>

namespace perrin {

/// Gives the rest of `input` to the parser that its first character names: c for a configuration, s
/// for --set, w for a sweep, x for XYZ, t for a table and j for a journal. Returns whether that
/// accepted it. Throws if it did anything but give a sound result or refuse with a printable line.
bool try_parser(std::string_view input);

}  // namespace perrin
