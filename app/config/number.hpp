#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace perrin {

/// A finite decimal number in any locale. A leading `+` and Fortran's `1.0D-3` are accepted.
std::optional<double> parse_real(std::string_view text);

/// A whole number that is not negative, read exactly. `010` is ten, and `1e6` is a million.
std::optional<std::uint64_t> parse_whole(std::string_view text);

struct Quantity {
  double value = 0;
  std::string_view unit;
};

/// A number followed by a unit that starts with a letter, such as `2.5 nm` or `8GiB`.
std::optional<Quantity> parse_quantity(std::string_view text);

}  // namespace perrin
