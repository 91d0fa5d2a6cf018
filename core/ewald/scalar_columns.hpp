#pragma once

#include "core/device/block.hpp"
#include "core/kernels/interaction.hpp"

namespace perrin {

/// How a scalar kernel uses blocks, so that all that copies, adds or slices them serves it too. A
/// column of sources is N doubles. A column of results is N fields, and then N potentials.
struct ScalarColumns {
  int particles;

  [[nodiscard]] int source_length() const { return (particles + 2) / 3; }
  [[nodiscard]] int result_length() const { return particles + source_length(); }

  [[nodiscard]] static const double* sources(ConstBlock block, int column = 0) {
    return &block(column, 0).x;
  }
  [[nodiscard]] static Vec3d* fields(Block result, int column = 0) { return &result(column, 0); }
  [[nodiscard]] double* potentials(Block result, int column = 0) const {
    return &result(column, particles).x;
  }
};

/// The vectors in one column of any interaction.
inline int source_length(const Interaction& interaction, int particles) {
  return interaction.is_scalar() ? ScalarColumns{particles}.source_length() : particles;
}
inline int result_length(const Interaction& interaction, int particles) {
  return interaction.is_scalar() ? ScalarColumns{particles}.result_length() : particles;
}

}  // namespace perrin
