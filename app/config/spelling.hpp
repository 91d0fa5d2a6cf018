#pragma once

#include <string>
#include <vector>

#include "app/config/config.hpp"
#include "app/config/units.hpp"

// Values as YAML that reads back to the same.
namespace perrin {

std::string real(double value);
std::string name_list(std::vector<std::string> names);
std::string type_list(const std::vector<int>& indices, const std::vector<TypeConfig>& types);

/// Spells quantities with the run's units, if it has any.
struct Spelling {
  bool physical;

  std::string operator()(double value, const Dimension& dimension) const;
  std::string operator()(Vec3d value, const Dimension& dimension) const;
  /// One number where all three are the same.
  [[nodiscard]] std::string per_axis(Vec3d value, const Dimension& dimension) const;
  [[nodiscard]] std::string or_auto(std::optional<double> value, const Dimension& dimension) const;
  /// One more entry of a map, for a key whose default is kept as 0.
  [[nodiscard]] std::string unless_zero(std::string_view key, double value,
                                        const Dimension& dimension) const;
};

/// As one map.
std::string spell_force(const Force& force, const std::vector<TypeConfig>& types, Spelling spell);

}  // namespace perrin
