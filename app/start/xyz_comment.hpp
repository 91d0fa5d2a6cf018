#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "app/start/start_frame.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// Where the values are in a particle's line, from 0.
struct XyzColumns {
  std::size_t count = 0;
  std::size_t position = 0;  ///< the first of three
  std::optional<std::size_t> species;
  std::optional<std::size_t> radius;
  std::optional<std::size_t> charge = std::nullopt;
};

/// What the second line of a frame says. In plain XYZ it is free text, and says nothing.
struct XyzComment {
  std::optional<Basis<double>> lattice;
  std::optional<XyzColumns> columns;
  Boundaries boundaries = Boundaries::kPeriodic;  ///< by `pbc`
};

/// Throws InputError if `Lattice`, `Properties` or `pbc` is there and malformed.
XyzComment parse_xyz_comment(std::string_view line, const Origin& origin);

}  // namespace perrin
