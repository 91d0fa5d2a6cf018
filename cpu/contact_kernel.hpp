#pragma once

#include <array>
#include <cstdint>

#include "core/dynamics/force_law.hpp"

namespace perrin::cpu {

/// The kernel may read this many fractions past the last.
inline constexpr int kFractionPadding = 8;

/// Particles sorted into the cells of a ForceLaw's grid.
struct SortedSites {
  const Site<float>* sites;
  const int* starts;
  std::array<const std::uint32_t*, 3> fractions;  ///< the sites' own, by axis
};

/// For the sorted particles from `begin` to `end`. The nearest image must suffice.
struct ContactKernels {
  void (*push)(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
               const Vec3d* positions, Vec3d* forces);
  Tally (*tally)(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
                 const Vec3d* positions);

  /// For the best instruction set of this processor.
  static ContactKernels best();
};

}  // namespace perrin::cpu
