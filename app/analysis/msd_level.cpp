#include "app/analysis/msd_level.hpp"

#include <cmath>
#include <utility>

namespace perrin {
namespace {

/// Beyond this, neighbours are merged, so that blocks grow with the run.
constexpr std::size_t kMostBlocks = 48;

template <class Table>
void add(Table& sums, const Table& more) {
  sums.resize(more.size());
  for (std::size_t i = 0; i < more.size(); ++i) {
    sums[i].mean += more[i].mean;
    sums[i].square += more[i].square;
  }
}

}  // namespace

MsdLevel::MsdLevel(std::uint64_t spacing, int lags, std::uint64_t period)
    : spacing_(spacing), lags_(lags), period_(period), blocks_(1) {}

std::uint64_t MsdLevel::next_stop(std::uint64_t step) const {
  const std::uint64_t origin = step / period_ * period_;
  return origin + (step < origin + spacing_ ? spacing_ : period_);
}

void MsdLevel::observe(const std::shared_ptr<const Snapshot>& now) {
  if (!origins_.empty() && now->step == origins_.front()->step + spacing_) {
    record(measure(*now));
    if (static_cast<int>(origins_.size()) == lags_) origins_.pop_back();
  }
  if (now->step % period_ == 0) origins_.push_front(now);
}

MsdLevel::Table MsdLevel::measure(const Snapshot& now) const {
  const std::size_t types = now.positions.size();
  Table table(lags_ * types);
  for (std::size_t origin = 0; origin < origins_.size(); ++origin) {
    for (std::size_t type = 0; type < types; ++type) {
      const std::vector<Vec3d>& from = origins_[origin]->positions[type];
      const std::vector<Vec3d>& to = now.positions[type];
      if (to.empty()) continue;
      Moments sum;
      for (std::size_t i = 0; i < to.size(); ++i) {
        const Vec3d moved = to[i] - from[i];
        sum.mean += moved;
        sum.square += dot(moved, moved);
      }
      const double weight = 1 / static_cast<double>(to.size());
      table[origin * types + type] = {weight * sum.mean, weight * sum.square};
    }
  }
  return table;
}

void MsdLevel::record(Table sample) {
  const bool has_every_lag = static_cast<int>(origins_.size()) == lags_;
  if (has_every_lag && (blocks_.size() == 1 || blocks_.back().samples == samples_in_block_)) {
    if (blocks_.size() == 1 + kMostBlocks) {
      for (std::size_t pair = 1; pair <= kMostBlocks / 2; ++pair) {
        Block merged = std::move(blocks_[2 * pair]);
        merged.samples += blocks_[2 * pair - 1].samples;
        add(merged.sums, blocks_[2 * pair - 1].sums);
        blocks_[pair] = std::move(merged);
      }
      blocks_.resize(1 + kMostBlocks / 2);
      samples_in_block_ *= 2;
    }
    blocks_.emplace_back();
  }
  Block& block = blocks_.back();
  ++block.samples;
  add(block.sums, sample);
  block.last = std::move(sample);
}

// Let S_l(n) be the square displacement over the l spacings that end at sample n. The value is the
// plain mean of S_longer less that of S_shorter. Their intervals overlap, so blocks of them would
// have to be many lags long to be independent. The error comes instead from
//
//     Z(n) = S_longer(n) - S_shorter(n) + Q(n) - Q(n - 1),    Q = S_shorter + ... + S_(longer - 1),
//
// whose sum differs only at the run's two ends. Z(n) is the displacement that ends at n, times a
// weighted sum of itself and earlier ones. It is therefore uncorrelated as soon as single
// displacements are, whatever the lag and however the particles are correlated with each other.
Estimate MsdLevel::growth(int shorter, int longer, const Population& population,
                          std::span<const Drift> drifts) const {
  // The sum of S_lag over some samples. Subtracting a measured drift takes too much, by the
  // variance of that measurement.
  const auto sum = [&](const Table& table, int lag, std::uint64_t samples) {
    double total = 0;
    if (lag == 0 || samples == 0) return total;
    const double steps = static_cast<double>(spacing_) * lag;
    for (const auto [type, weight] : population) {
      const Moments& moments = table[(lag - 1) * drifts.size() + type];
      const auto [velocity, variance] = drifts[type];
      const double constant = steps * steps * (dot(velocity, velocity) + variance);
      total += weight * (moments.square - 2 * steps * dot(velocity, moments.mean) +
                         static_cast<double>(samples) * constant);
    }
    return total;
  };

  Table all;
  std::uint64_t samples = 0;
  std::vector<BlockSum> z;
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    const Block& block = blocks_[b];
    add(all, block.sums);
    samples += block.samples;
    if (b == 0) continue;
    double total = sum(block.sums, longer, block.samples) - sum(block.sums, shorter, block.samples);
    for (int lag = shorter; lag < longer; ++lag) {
      total += sum(block.last, lag, 1) - sum(blocks_[b - 1].last, lag, 1);
    }
    z.push_back({total, static_cast<double>(block.samples)});
  }

  const auto origins = [&](int lag) { return samples + 1 - lag; };
  const auto msd = [&](int lag) {
    return sum(all, lag, origins(lag)) / static_cast<double>(origins(lag));
  };
  const double share_in_blocks =
      static_cast<double>(samples - blocks_.front().samples) / static_cast<double>(origins(longer));
  Estimate estimate = std::sqrt(share_in_blocks) * mean_of_blocks(z);
  estimate.value = msd(longer) - msd(shorter);
  return estimate;
}

}  // namespace perrin
