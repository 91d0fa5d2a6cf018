#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "app/analysis/estimate.hpp"
#include "app/analysis/saved.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// Estimates the variance of a particle's displacement in one step, summed over the axes, about
/// the mean displacement of its type. Particles may be correlated; different steps must not be.
class StepVariance {
 public:
  struct Block {
    double steps = 0;
    std::vector<DisplacementSums> sums;
  };

  /// `counts` has the number of particles of each type.
  explicit StepVariance(std::vector<std::size_t> counts);

  /// Ends a block of steps at `step`, given each type's sums from step 0 on.
  void end_block(std::uint64_t step, const std::vector<DisplacementSums>& totals);

  /// Over all particles of these types, of which there must be some. Needs one block, and three
  /// for an error.
  [[nodiscard]] Estimate estimate(std::span<const int> types) const;

  [[nodiscard]] Saved save() const;
  void restore(const Saved& saved);

 private:
  [[nodiscard]] double variance_of_type(int type, const Block* left_out) const;
  [[nodiscard]] double mean_variance(std::span<const int> types, const Block* left_out) const;

  std::vector<std::size_t> counts_;
  std::vector<Block> blocks_;
  std::uint64_t step_ = 0;
  std::vector<DisplacementSums> totals_;
};

}  // namespace perrin
