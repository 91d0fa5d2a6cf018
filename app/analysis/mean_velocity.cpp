#include "app/analysis/mean_velocity.hpp"

#include <cmath>
#include <utility>

namespace perrin {
namespace {

/// Few and long, since the velocity follows the structure, which forgets slowly.
constexpr std::uint64_t kVelocityBlocks = 16;

}  // namespace

MeanVelocity::MeanVelocity(std::size_t types, std::uint64_t steps)
    : steps_(steps), marks_{{0, std::vector<Vec3d>(types)}} {}

std::uint64_t MeanVelocity::next_stop(std::uint64_t step) const {
  for (std::uint64_t block = 1; block < kVelocityBlocks; ++block) {
    const std::uint64_t end =
        steps_ / kVelocityBlocks * block + steps_ % kVelocityBlocks * block / kVelocityBlocks;
    if (end > step) return end;
  }
  return steps_;
}

void MeanVelocity::end_block(std::uint64_t step, std::vector<Vec3d> centres) {
  marks_.push_back({step, std::move(centres)});
}

std::array<Estimate, 3> MeanVelocity::per_step(const Population& population) const {
  std::array<Estimate, 3> velocity;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<BlockSum> blocks;
    for (std::size_t end = 1; end < marks_.size(); ++end) {
      const Mark& before = marks_[end - 1];
      BlockSum block{.samples = static_cast<double>(marks_[end].step - before.step)};
      for (const auto [type, weight] : population) {
        block.sum += weight * (marks_[end].centres[type] - before.centres[type])[axis];
      }
      blocks.push_back(block);
    }
    velocity[axis] = mean_of_blocks(blocks);
  }
  return velocity;
}

std::vector<Drift> MeanVelocity::drifts(Vec3d scales) const {
  std::vector<Drift> by_type(marks_.front().centres.size());
  for (int type = 0; type < static_cast<int>(by_type.size()); ++type) {
    const std::array<Estimate, 3> velocity = per_step({{type, 1}});
    for (int axis = 0; axis < 3; ++axis) {
      by_type[type].per_step[axis] = scales[axis] * velocity[axis].value;
      by_type[type].variance += std::pow(scales[axis] * velocity[axis].error.value_or(0), 2);
    }
  }
  return by_type;
}

}  // namespace perrin
