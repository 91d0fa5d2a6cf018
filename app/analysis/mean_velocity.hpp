#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "app/analysis/estimate.hpp"
#include "app/analysis/population.hpp"
#include "app/analysis/saved.hpp"
#include "core/math/vec3.hpp"

namespace perrin {

/// A type's mean displacement in one step, as measured.
struct Drift {
  Vec3d per_step{};
  double variance = 0;  ///< of that measurement, summed over the axes
};

/// The mean displacement in a step, from the path of each type's centre.
class MeanVelocity {
 public:
  struct Mark {
    std::uint64_t step = 0;
    std::vector<Vec3d> centres;
  };

  MeanVelocity(std::size_t types, std::uint64_t steps);

  /// The first step after `step` that ends a block.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const;
  /// `centres` has each type's mean displacement from step 0 on.
  void end_block(std::uint64_t step, std::vector<Vec3d> centres);

  /// By axis.
  [[nodiscard]] std::array<Estimate, 3> per_step(const Population& population) const;
  /// By type, with each axis scaled.
  [[nodiscard]] std::vector<Drift> drifts(Vec3d scales = {1, 1, 1}) const;

  [[nodiscard]] Saved save() const;
  void restore(const Saved& saved);

 private:
  std::uint64_t steps_;
  std::vector<Mark> marks_;
};

}  // namespace perrin
