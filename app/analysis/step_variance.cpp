#include "app/analysis/step_variance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace perrin {

StepVariance::StepVariance(std::vector<std::size_t> counts)
    : counts_(std::move(counts)), totals_(counts_.size()) {}

void StepVariance::end_block(std::uint64_t step, const std::vector<DisplacementSums>& totals) {
  Block block{static_cast<double>(step - step_), totals};
  for (std::size_t type = 0; type < totals.size(); ++type) {
    block.sums[type].displacement -= totals_[type].displacement;
    block.sums[type].squared -= totals_[type].squared;
  }
  blocks_.push_back(std::move(block));
  step_ = step;
  totals_ = totals;
}

// The square of a sample's mean overstates the squared drift by the mean's own variance, which is
// large for few particles and depends on how they are correlated. Products of displacements from
// different blocks share no noise, so their mean has no such bias.
double StepVariance::variance_of_type(int type, const Block* left_out) const {
  double samples = 0;
  DisplacementSums total;
  double pairs = 0;
  double products = 0;
  for (const Block& block : blocks_) {
    if (&block == left_out) continue;
    const double in_block = block.steps * static_cast<double>(counts_[type]);
    pairs += in_block * samples;
    products += dot(block.sums[type].displacement, total.displacement);
    samples += in_block;
    total.displacement += block.sums[type].displacement;
    total.squared += block.sums[type].squared;
  }
  if (pairs == 0) {  // a single block: the best there is are pairs of its own samples
    pairs = samples * (samples - 1);
    products = dot(total.displacement, total.displacement) - total.squared;
  }
  const double squared_drift = pairs > 0 ? products / pairs : 0;
  return std::max(0.0, total.squared / samples - squared_drift);
}

double StepVariance::mean_variance(std::span<const int> types, const Block* left_out) const {
  double sum = 0;
  double particles = 0;
  for (const int type : types) {
    const auto count = static_cast<double>(counts_[type]);
    if (count > 0) sum += count * variance_of_type(type, left_out);
    particles += count;
  }
  return sum / particles;
}

Estimate StepVariance::estimate(std::span<const int> types) const {
  const double value = mean_variance(types, nullptr);
  const auto blocks = static_cast<int>(blocks_.size());
  if (blocks < kFewestBlocks) return {value, std::nullopt, blocks};

  // The jackknife, since the estimate is not a plain mean over blocks.
  std::vector<double> without;
  without.reserve(blocks_.size());
  for (const Block& block : blocks_) without.push_back(mean_variance(types, &block));
  const auto count = static_cast<double>(without.size());
  const double mean = std::accumulate(without.begin(), without.end(), 0.0) / count;
  double scatter = 0;
  for (const double one : without) scatter += (one - mean) * (one - mean);
  return {value, std::sqrt(scatter * (count - 1) / count), blocks};
}

}  // namespace perrin
