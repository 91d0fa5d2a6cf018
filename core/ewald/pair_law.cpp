#include "core/ewald/pair_law.hpp"

namespace perrin {

std::vector<double> signed_radii(const TermSpec& spec) {
  if (!spec.radii) return {};
  std::vector<double> radii = *spec.radii;
  if (!spec.has_large_spheres()) return radii;
  const double largest_small = Sizes::largest_small(spec.cutoff, spec.shape);
  for (double& radius : radii) radius = radius > largest_small ? -radius : radius;
  return radii;
}

std::vector<double> unbalancing_factors(const TermSpec& spec) {
  if (!spec.radii) return {};
  std::vector<double> factors = *spec.radii;
  for (double& factor : factors) factor = 1 / std::sqrt(factor);
  return factors;
}

}  // namespace perrin
