#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/math/vec3.hpp"

namespace perrin {

/// A particle's place in the periodic cell, as fixed-point fractions of the lattice vectors.
/// Unlike floating point, the resolution is the same everywhere in a large box, and a difference
/// wraps to the nearest image by itself.
template <class Real>
struct alignas(16) Site {
  using Word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr double kUnit = sizeof(Real) == 4 ? 0x1p-32 : 0x1p-64;

  Word x, y, z;
  Word id;  ///< the particle's index in input order

  static PERRIN_PORTABLE Site at(Vec3d fraction, int id) {
    return {wrap(fraction.x), wrap(fraction.y), wrap(fraction.z), static_cast<Word>(id)};
  }

  [[nodiscard]] PERRIN_PORTABLE Vec3d fraction() const {
    if constexpr (sizeof(Word) == 4) {
      return kUnit * Vec3<Word>{x, y, z}.template as<double>();
    } else {
      // x86 converts an unsigned word by a branch on its top bit. The lowest bit is always 0.
      const Vec3<Word> halves{x >> 1U, y >> 1U, z >> 1U};
      return 2 * kUnit * halves.template as<std::int64_t>().template as<double>();
    }
  }

  /// The cell that holds the site, when the box is cut into `cells`.
  [[nodiscard]] PERRIN_PORTABLE Vec3i cell(Vec3i cells) const {
    return {whole_part(x, cells.x), whole_part(y, cells.y), whole_part(z, cells.z)};
  }

  /// How far into that cell it lies, from 0 to 1.
  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> within_cell(Vec3i cells) const {
    return Real(kUnit) * Vec3<Word>{x * cells.x, y * cells.y, z * cells.z}.template as<Real>();
  }

  /// The way to the nearest image of `other`, in multiples of kUnit.
  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> steps_to(const Site& other) const {
    using Signed = std::make_signed_t<Word>;
    return Vec3<Word>{other.x - x, other.y - y, other.z - z}
        .template as<Signed>()
        .template as<Real>();
  }

 private:
  static PERRIN_PORTABLE Word wrap(double fraction) {
    const double inside = fraction - std::floor(fraction);
    // A run that has blown up is reported later; until then any site will do.
    const std::uint64_t word = inside < 1 ? static_cast<std::uint64_t>(inside * 0x1p63) << 1U : 0;
    return static_cast<Word>(word >> (64 - 8 * sizeof(Word)));
  }

  static PERRIN_PORTABLE int whole_part(Word word, int cells) {
    const std::uint64_t wide = word;
    if constexpr (sizeof(Word) == 4) {
      return static_cast<int>(wide * cells >> 32U);
    } else {
      return static_cast<int>(((wide >> 32U) * cells + ((wide & 0xffffffffU) * cells >> 32U)) >>
                              32U);
    }
  }
};

}  // namespace perrin
