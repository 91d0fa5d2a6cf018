// Highway includes this once for each instruction set, and flips the guard in between.
#if defined(PERRIN_CPU_STORE_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef PERRIN_CPU_STORE_LANES
#undef PERRIN_CPU_STORE_LANES
#else
#define PERRIN_CPU_STORE_LANES
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// For each byte, the places of its set bits.
[[maybe_unused]] constexpr auto kSetBits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) table[byte][found++] = static_cast<std::uint8_t>(bit);
    }
  }
  return table;
}();

/// Stores first + lane for each lane of `mask`, and returns their number. It may fill the vector.
template <class D>
HWY_INLINE int store_lanes(D d, hn::Mask<D> mask, hn::Vec<D> first, hn::TFromD<D>* to) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  if constexpr (hn::MaxLanes(d) > 8 || hn::MaxLanes(d) == 1) {
    hn::StoreU(hn::Compress(hn::Add(first, hn::Iota(d, 0)), mask), d, to);
  } else {
    // Under GCC 12 Highway's Compress rebuilds such a table at each call, and is ten times slower.
    const hn::Rebind<std::uint8_t, D> bytes;
    const hn::Rebind<std::int32_t, D> words;
    const auto lanes = hn::PromoteTo(words, hn::LoadU(bytes, kSetBits[bits].data()));
    if constexpr (sizeof *to == 4) {
      hn::StoreU(hn::Add(first, lanes), d, to);
    } else {
      hn::StoreU(hn::Add(first, hn::PromoteTo(d, lanes)), d, to);
    }
  }
  return __builtin_popcountll(bits);
}

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
