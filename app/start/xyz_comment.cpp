#include "app/start/xyz_comment.hpp"

#include <algorithm>
#include <vector>

#include "app/config/number.hpp"
#include "app/config/words.hpp"

namespace perrin {
namespace {

std::string_view take(std::string_view& text, std::size_t length) {
  const std::string_view taken = text.substr(0, length);
  text = trimmed(text.substr(taken.size()));
  return taken;
}

/// The length of the value that `text` starts with: a word, or something in quotes or brackets.
std::size_t value_length(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    for (std::size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
      if (text[i] == text[0]) return i + 1;
    }
  } else if (text.starts_with('[') || text.starts_with('{')) {
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '[' || text[i] == '{') ++depth;
      if ((text[i] == ']' || text[i] == '}') && --depth == 0) return i + 1;
    }
  }
  return text.find_first_of(" \t");
}

/// The parts of a value, whichever way an array is written.
Words elements(std::string_view value) {
  Words parts;
  while (!value.empty()) {
    const std::size_t length = value.find_first_of(" \t,\"'[]{}");
    const std::string_view part = take(value, std::max<std::size_t>(length, 1));
    if (length > 0) parts.push_back(part);
  }
  return parts;
}

Basis<double> parse_lattice(std::string_view value, const Origin& origin) {
  const Words parts = elements(value);
  std::vector<double> v;
  for (const std::string_view part : parts) {
    if (const auto number = parse_real(part)) v.push_back(*number);
  }
  if (v.size() != parts.size() || (v.size() != 9 && v.size() != 3)) {
    fail_at(origin, "Lattice",
            "found " + in_quotes(value) +
                R"(; give nine numbers in quotes, as Lattice="ax ay az bx by bz cx cy cz")");
  }
  if (v.size() == 3) return {{v[0], 0, 0}, {0, v[1], 0}, {0, 0, v[2]}};
  return {{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}};
}

Boundaries parse_boundaries(std::string_view value, const Origin& origin) {
  const Words parts = elements(value);
  const auto count = [&](const Words& spellings) {
    return std::ranges::count_if(parts, [&](std::string_view part) {
      return std::ranges::any_of(spellings,
                                 [&](std::string_view s) { return equal_ignoring_case(part, s); });
    });
  };
  const auto open_axes = count({"f", "false", "0"});
  if (parts.empty() || open_axes + count({"t", "true", "1"}) != std::ssize(parts)) {
    fail_at(origin, "pbc",
            "found " + in_quotes(value) + R"(; give T or F for each axis, as pbc="T T T")");
  }
  if (open_axes == 0) return Boundaries::kPeriodic;
  return open_axes == std::ssize(parts) ? Boundaries::kOpen : Boundaries::kMixed;
}

struct Property {
  std::string_view name;
  std::size_t first_column = 0;
  std::size_t width = 0;
};

/// The first column of the earliest of `names` that is there with this width.
std::optional<std::size_t> find_column(const std::vector<Property>& properties, const Words& names,
                                       std::size_t width) {
  for (const std::string_view name : names) {
    for (const Property& property : properties) {
      if (equal_ignoring_case(property.name, name) && property.width == width)
        return property.first_column;
    }
  }
  return std::nullopt;
}

XyzColumns parse_properties(std::string_view value, const Origin& origin) {
  constexpr std::uint64_t kWidestProperty = 1'000'000;
  const auto fail = [&](const std::string& problem) {
    fail_at(
        origin, "Properties",
        problem + "; give name:type:width for each property, as Properties=species:S:1:pos:R:3");
  };
  const bool is_quoted =
      value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
  const Words parts = split(is_quoted ? value.substr(1, value.size() - 2) : value, ':');
  if (parts.size() % 3 != 0) fail("found " + in_quotes(value));

  XyzColumns columns;
  std::vector<Property> properties;
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const std::uint64_t width = parse_whole(trimmed(parts[i + 2])).value_or(0);
    if (width == 0 || width > kWidestProperty) fail("found the width " + in_quotes(parts[i + 2]));
    properties.push_back({trimmed(parts[i]), columns.count, width});
    columns.count += width;
  }
  const auto position = find_column(properties, {"pos", "positions", "position"}, 3);
  if (!position) fail("there is no pos:R:3");
  columns.position = position.value_or(0);
  columns.species = find_column(properties, {"species", "element", "type", "Z"}, 1);
  columns.radius = find_column(properties, {"radius", "radii"}, 1);
  columns.charge = find_column(properties, {"charge", "charges", "initial_charges"}, 1);
  return columns;
}

}  // namespace

XyzComment parse_xyz_comment(std::string_view line, const Origin& origin) {
  XyzComment comment;
  for (line = trimmed(line); !line.empty();) {
    const std::string_view key = take(line, line.find_first_of(" \t="));
    if (!line.starts_with('=')) continue;
    take(line, 1);
    const std::string_view value = take(line, value_length(line));
    const auto is = [&](std::string_view name) {
      const Words unquoted = elements(key);
      return unquoted.size() == 1 && equal_ignoring_case(unquoted[0], name);
    };
    if (is("Lattice")) comment.lattice = parse_lattice(value, origin);
    if (is("Properties")) comment.columns = parse_properties(value, origin);
    if (is("pbc")) comment.boundaries = parse_boundaries(value, origin);
  }
  return comment;
}

}  // namespace perrin
