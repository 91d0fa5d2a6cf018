#include "app/analysis/estimate.hpp"

#include <cmath>

namespace perrin {

Estimate mean_of_blocks(std::span<const BlockSum> blocks) {
  Estimate mean;
  double samples = 0;
  for (const BlockSum& block : blocks) {
    if (block.samples == 0) continue;
    mean.value += block.sum;
    samples += block.samples;
    ++mean.blocks;
  }
  if (samples > 0) mean.value /= samples;
  if (mean.blocks < kFewestBlocks) return mean;

  double scatter = 0;
  for (const BlockSum& block : blocks) {
    if (block.samples == 0) continue;
    scatter += block.samples * std::pow(block.sum / block.samples - mean.value, 2);
  }
  mean.error = std::sqrt(scatter / (mean.blocks - 1) / samples);
  return mean;
}

Estimate operator*(double factor, Estimate estimate) {
  estimate.value *= factor;
  if (estimate.error) *estimate.error *= factor;
  return estimate;
}

}  // namespace perrin
