#pragma once

#include <cstdint>
#include <span>

#include "core/math/random.hpp"

namespace perrin::cpu {

/// NormalSource::draw for a batch of ids, vectorised.
template <class Real>
struct alignas(64) NormalBatch {
  static constexpr int kCapacity = 256;

  Real a[kCapacity], b[kCapacity], c[kCapacity], d[kCapacity];

  void draw(const NormalSource& source, std::span<const std::uint32_t> ids);
  Quartet<Real> operator[](int i) const { return {a[i], b[i], c[i], d[i]}; }
};

}  // namespace perrin::cpu
