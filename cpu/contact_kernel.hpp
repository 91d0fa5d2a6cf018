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

/// Gives the sorted particles from `begin` to `end` their forces, and returns their energy. The
/// nearest image must suffice.
using ContactKernel = double (*)(const ForceLaw& law, const SortedSites& sorted, int begin, int end,
                                 const Vec3d* positions, Vec3d* forces);

/// For the best instruction set of this processor.
ContactKernel best_contact_kernel();

}  // namespace perrin::cpu
