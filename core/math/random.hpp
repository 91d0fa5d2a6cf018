#pragma once

#include <Random123/philox.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "core/math/portable.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// Uses of one seed that must not share numbers.
enum class RandomStream : std::uint32_t {
  kBrownian = 1,
  kProbeForces,
  kProbeTargets,
  kTuning,
  kRadii,
  kChains
};

template <class Real>
struct Quartet {
  Real a, b, c, d;

  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> first_three() const { return {a, b, c}; }
};

/// Standard normal numbers as a pure function of (seed, stream, column, id), so that no order of
/// work can change them. A column is a time step; an id is a particle or a Fourier mode.
struct NormalSource {
  std::uint64_t seed = 0;
  RandomStream stream = RandomStream::kBrownian;
  std::uint64_t first_column = 0;

  /// Numbers to use instead, as [column][id]. Unit inputs reveal a sampler's matrix.
  const Quartet<double>* supplied = nullptr;
  std::size_t supplied_per_column = 0;

  [[nodiscard]] PERRIN_PORTABLE NormalSource skipping(int columns) const {
    NormalSource later = *this;
    later.first_column += columns;
    return later;
  }

  [[nodiscard]] PERRIN_PORTABLE r123::Philox4x32::ctr_type bits(std::uint32_t id) const {
    const r123::Philox4x32::ctr_type counter{{id, static_cast<std::uint32_t>(stream),
                                              static_cast<std::uint32_t>(first_column),
                                              static_cast<std::uint32_t>(first_column >> 32U)}};
    const r123::Philox4x32::key_type key{
        {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}};
    return r123::Philox4x32()(counter, key);
  }

  /// The inputs of two Box-Muller transforms: (uniform in (0, 1], angle) twice.
  template <class Real>
  [[nodiscard]] PERRIN_PORTABLE Quartet<Real> polar(std::uint32_t id) const {
    const auto word = bits(id);
    const auto uniform = [](std::uint32_t w) {
      return (static_cast<Real>(static_cast<std::int32_t>(w >> 1U)) + Real(0.5)) * Real(0x1p-31);
    };
    const auto angle = [](std::uint32_t w) {
      return static_cast<Real>(static_cast<std::int32_t>(w)) * Real(0x1p-31 * std::numbers::pi);
    };
    return {uniform(word.v[0]), angle(word.v[1]), uniform(word.v[2]), angle(word.v[3])};
  }

  /// Four normals of the first column.
  template <class Real>
  [[nodiscard]] PERRIN_PORTABLE Quartet<Real> draw(std::uint32_t id) const {
    if (supplied != nullptr) {
      const Quartet<double> given = supplied[first_column * supplied_per_column + id];
      return {Real(given.a), Real(given.b), Real(given.c), Real(given.d)};
    }
    const Quartet<Real> p = polar<Real>(id);
    const Real r1 = std::sqrt(-2 * std::log(p.a));
    const Real r2 = std::sqrt(-2 * std::log(p.c));
    return {r1 * std::cos(p.b), r1 * std::sin(p.b), r2 * std::cos(p.d), r2 * std::sin(p.d)};
  }
};

}  // namespace perrin
