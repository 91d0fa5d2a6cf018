#pragma once

#include <cstddef>

#include "core/device/block.hpp"
#include "core/ewald/plan.hpp"

namespace perrin {

/// How the host's near half keeps a block: [sorted particle][component][column], in its working
/// precision, with the columns padded by zeros to `width`.
struct RowLayout {
  Precision precision;
  int width;
  const int* row_of;               ///< by id
  const double* factor = nullptr;  ///< by id, for what goes in and what comes out; null for 1

  [[nodiscard]] PERRIN_PORTABLE double factor_of(int id) const {
    return factor != nullptr ? factor[id] : 1;
  }
  [[nodiscard]] PERRIN_PORTABLE std::size_t row_size() const { return std::size_t{3} * width; }

  template <class Real>
  PERRIN_PORTABLE void put(Vec3d value, std::size_t row, int column, Real* rows) const {
    Real* at = rows + row * row_size() + column;
    at[0] = static_cast<Real>(value.x);
    at[width] = static_cast<Real>(value.y);
    at[width + width] = static_cast<Real>(value.z);
  }

  template <class Real>
  PERRIN_PORTABLE Vec3d get(std::size_t row, int column, const Real* rows) const {
    const Real* at = rows + row * row_size() + column;
    return {at[0], at[width], at[width + width]};
  }
};

}  // namespace perrin
