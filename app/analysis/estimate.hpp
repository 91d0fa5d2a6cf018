#pragma once

#include <optional>
#include <span>

namespace perrin {

struct Estimate {
  double value = 0;
  std::optional<double> error;  ///< the standard error; absent if there is too little to tell
  int blocks = 0;               ///< of time. The error has one degree of freedom fewer
};

/// Fewer blocks than this give no error.
inline constexpr int kFewestBlocks = 3;

/// The sum of some consecutive samples.
struct BlockSum {
  double sum = 0;
  double samples = 0;
};

/// The mean of all samples, with the error that the scatter of the blocks implies. The samples of a
/// block may be correlated; different blocks must not be. Empty blocks do not count.
Estimate mean_of_blocks(std::span<const BlockSum> blocks);

/// Multiplies the value and the error by a positive factor.
Estimate operator*(double factor, Estimate estimate);

}  // namespace perrin
