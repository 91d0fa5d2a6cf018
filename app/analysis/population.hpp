#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace perrin {

/// A type's part in an average over particles.
struct Share {
  int type = 0;
  double weight = 1;
};

/// Some types, with weights that add up to 1.
using Population = std::vector<Share>;

inline std::vector<std::size_t> count_by_type(std::span<const int> type_of, std::size_t types) {
  std::vector<std::size_t> counts(types);
  for (const int type : type_of) ++counts[type];
  return counts;
}

/// The types that have particles, each weighted by its number.
inline Population everyone(std::span<const std::size_t> counts) {
  double particles = 0;
  for (const std::size_t count : counts) particles += static_cast<double>(count);
  Population population;
  for (int type = 0; type < static_cast<int>(counts.size()); ++type) {
    if (counts[type] > 0)
      population.push_back({type, static_cast<double>(counts[type]) / particles});
  }
  return population;
}

}  // namespace perrin
