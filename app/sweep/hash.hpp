#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace perrin::sweep {

/// Stored sweeps are found by these hashes, so what goes into them is part of the format.
inline std::uint64_t hash_of_text(std::string_view text, std::uint64_t so_far = 0) {
  return XXH64(text.data(), text.size(), so_far);
}

}  // namespace perrin::sweep
