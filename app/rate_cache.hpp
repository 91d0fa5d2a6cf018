#pragma once

#include <memory>

#include "core/balance/calibration.hpp"

namespace perrin {

enum class CacheAccess { kReadWrite, kReadOnly };

/// A RateBook that outlives the process, in $XDG_CACHE_HOME/perrin or ~/.cache/perrin. A cache that
/// cannot be read or written only costs a calibration.
std::shared_ptr<RateBook> open_rate_cache(CacheAccess access);

}  // namespace perrin
