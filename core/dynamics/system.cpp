#include "core/dynamics/system.hpp"

#include <algorithm>
#include <utility>

namespace perrin {

std::vector<double> System::all_radii() const {
  std::vector<double> radii(type_of.size());
  for (std::size_t i = 0; i < radii.size(); ++i) radii[i] = radius_of(i);
  return radii;
}

std::vector<double> System::smallest_radii() const {
  std::vector<double> smallest(types.size(), HUGE_VAL);
  for (std::size_t i = 0; i < type_of.size(); ++i) {
    smallest[type_of[i]] = std::min(smallest[type_of[i]], radius_of(i));
  }
  return smallest;
}

void System::set_radii(std::vector<double> radii) {
  struct Sums {
    double count = 0, inverses = 0, first = 0;
    bool differ = false;
  };
  std::vector<Sums> by_type(types.size());
  for (std::size_t i = 0; i < radii.size(); ++i) {
    Sums& sums = by_type[type_of[i]];
    if (++sums.count == 1) sums.first = radii[i];
    sums.inverses += 1 / radii[i];
    sums.differ = sums.differ || radii[i] != sums.first;
  }
  for (std::size_t type = 0; type < types.size(); ++type) {
    const auto [count, inverses, first, differ] = by_type[type];
    if (count > 0) types[type].radius = differ ? count / inverses : first;
  }
  own_radii.clear();
  if (std::ranges::any_of(by_type, &Sums::differ)) own_radii = std::move(radii);
}

}  // namespace perrin
