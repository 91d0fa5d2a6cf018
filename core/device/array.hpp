#pragma once

#include <cmath>
#include <cstdint>

#include "core/device/block.hpp"

namespace perrin {

enum class Element { kFloat64, kFloat32, kInt64, kInt32 };

/// A view of a caller's numbers, as [columns][rows][width] with any strides.
struct Array {
  void* data;
  Element element;
  int columns;
  int rows;
  int width;  ///< 3 for vectors, and 1 for scalars
  // In elements.
  std::int64_t column_stride;
  std::int64_t row_stride;
  std::int64_t stride;

  [[nodiscard]] Array slice(int first, int count) const {
    const int bytes = element == Element::kFloat64 || element == Element::kInt64 ? 8 : 4;
    Array part = *this;
    part.data = static_cast<char*>(data) + first * column_stride * bytes;
    part.columns = count;
    return part;
  }

  /// The vectors that hold a column's numbers, one after another.
  [[nodiscard]] int packed_length() const { return width == 3 ? rows : (rows + 2) / 3; }

  /// Copies a row to its place in `packed`. Returns its largest magnitude, or infinity for a NaN.
  [[nodiscard]] PERRIN_PORTABLE double pack(int column, int row, Block packed) const {
    double* numbers = &packed(column, 0).x + static_cast<std::int64_t>(row) * width;
    double largest = 0;
    for (int i = 0; i < width; ++i) {
      numbers[i] = at(column * column_stride + row * row_stride + i * stride);
      const double size = std::isnan(numbers[i]) ? HUGE_VAL : std::abs(numbers[i]);
      largest = size > largest ? size : largest;
    }
    if (width == 1 && row == rows - 1) {
      for (int i = 1; (row + i) % 3 != 0; ++i) numbers[i] = 0;
    }
    return largest;
  }

  /// The other way, for floating-point elements.
  PERRIN_PORTABLE void unpack(int column, int row, ConstBlock packed, double scale) const {
    const double* numbers = &packed(column, 0).x + static_cast<std::int64_t>(row) * width;
    for (int i = 0; i < width; ++i) {
      const std::int64_t place = column * column_stride + row * row_stride + i * stride;
      if (element == Element::kFloat32) {
        static_cast<float*>(data)[place] = static_cast<float>(scale * numbers[i]);
      } else {
        static_cast<double*>(data)[place] = scale * numbers[i];
      }
    }
  }

 private:
  [[nodiscard]] PERRIN_PORTABLE double at(std::int64_t place) const {
    if (element == Element::kFloat64) return static_cast<const double*>(data)[place];
    if (element == Element::kFloat32) return static_cast<const float*>(data)[place];
    if (element == Element::kInt32) return static_cast<const std::int32_t*>(data)[place];
    return static_cast<double>(static_cast<const std::int64_t*>(data)[place]);
  }
};

}  // namespace perrin
