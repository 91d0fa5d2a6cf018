#pragma once

#include <concepts>
#include <cstddef>

#include "core/math/vec3.hpp"

namespace perrin {

/// A view of K columns of per-particle vectors on one device, as [K][N] in input order.
template <class Vector>
struct BlockOf {
  Vector* data = nullptr;
  int particles = 0;
  int columns = 0;

  [[nodiscard]] PERRIN_PORTABLE bool empty() const { return data == nullptr; }
  [[nodiscard]] PERRIN_PORTABLE std::size_t size() const {
    return static_cast<std::size_t>(particles) * columns;
  }
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(Vector); }

  PERRIN_PORTABLE Vector& operator()(int column, std::size_t particle) const {
    return data[static_cast<std::size_t>(column) * particles + particle];
  }

  /// Any slice of an empty block is empty.
  [[nodiscard]] BlockOf slice(int first, int count = 1) const {
    return empty() ? BlockOf{} : BlockOf{&(*this)(first, 0), particles, count};
  }

  template <std::same_as<Vector> Same>
  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer converts to a pointer to const
  operator BlockOf<const Same>() const {
    return {data, particles, columns};
  }
};

using Block = BlockOf<Vec3d>;
using ConstBlock = BlockOf<const Vec3d>;

}  // namespace perrin
