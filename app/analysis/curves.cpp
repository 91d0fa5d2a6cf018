#include "app/analysis/curves.hpp"

#include <algorithm>
#include <cmath>

#include "app/analysis/population.hpp"

namespace perrin {
namespace {

constexpr std::size_t kMostCurveBlocks = 32;
enum Series { kAbscissa, kAll, kFirstPair };

}  // namespace

Groups::Groups(std::span<const int> type_of, std::size_t types)
    : are_types_(types <= kMostTypes),
      group_of_(are_types_ ? std::vector(type_of.begin(), type_of.end())
                           : std::vector<int>(type_of.size())),
      counts_(count_by_type(group_of_, are_types_ ? types : 1)) {}

CurveAverage::CurveAverage(const Groups& groups, int points)
    : groups_(groups.size()), reports_pairs_(groups.are_types()), points_(points) {}

void CurveAverage::start_frame() {
  if (frames_++ % frames_in_block_ != 0) return;
  if (blocks_.size() == kMostCurveBlocks) {
    for (std::size_t pair = 0; pair < kMostCurveBlocks / 2; ++pair) {
      std::ranges::transform(
          blocks_[2 * pair], blocks_[2 * pair + 1], blocks_[pair].begin(),
          [](BlockSum a, BlockSum b) { return BlockSum{a.sum + b.sum, a.samples + b.samples}; });
    }
    blocks_.resize(kMostCurveBlocks / 2);
    frames_in_block_ *= 2;
  }
  blocks_.emplace_back((kFirstPair + groups_ * groups_) * points_);
}

int CurveAverage::series_of(int first, int second) const {
  return kFirstPair + std::min(first, second) * groups_ + std::max(first, second);
}

void CurveAverage::add_to(int series, int point, double value) {
  BlockSum& cell = blocks_.back()[series * points_ + point];
  cell.sum += value;
  ++cell.samples;
}

void CurveAverage::add(int point, double x, double value) {
  add_to(kAbscissa, point, x);
  add_to(kAll, point, value);
}

void CurveAverage::add_partial(int point, int first, int second, double value) {
  add_to(series_of(first, second), point, value);
}

void CurveAverage::add_pair_sums(int point, double x, const Groups& groups,
                                 std::span<const double> sums) {
  double total = 0;
  for (int a = 0; a < groups_; ++a) {
    for (int b = 0; b < groups_; ++b) {
      const double sum = sums[a * groups_ + b];
      const double pairs = groups.count(a) * groups.count(b);
      total += sum;
      if (pairs > 0) add_partial(point, a, b, sum / std::sqrt(pairs));
    }
  }
  add(point, x, total / groups.particles());
}

Estimate CurveAverage::mean(int series, int point) const {
  std::vector<BlockSum> sums;
  sums.reserve(blocks_.size());
  for (const Block& block : blocks_) sums.push_back(block[series * points_ + point]);
  return mean_of_blocks(sums);
}

Curves CurveAverage::curves() const {
  Curves curves;
  std::vector<int> sampled;
  for (int point = 0; point < points_; ++point) {
    const Estimate value = mean(kAll, point);
    if (value.blocks == 0) continue;
    sampled.push_back(point);
    curves.x.push_back(mean(kAbscissa, point).value);
    curves.all.push_back(value);
  }
  if (!reports_pairs_ || sampled.empty()) return curves;

  for (int first = 0; first < groups_; ++first) {
    for (int second = first; second < groups_; ++second) {
      PairCurve pair{first, second, {}};
      for (const int point : sampled) pair.values.push_back(mean(series_of(first, second), point));
      if (pair.values.front().blocks > 0) curves.by_pair.push_back(std::move(pair));
    }
  }
  return curves;
}

}  // namespace perrin
