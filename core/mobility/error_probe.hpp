#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/ewald/operator.hpp"
#include "core/mobility/suspension.hpp"

namespace perrin {

/// One configuration with some forces and their exact velocities, against which any number of
/// plans can be measured for the price of a product each.
class ErrorProbe {
 public:
  /// Uses random forces and, unless they are empty or zero, `own_forces` too. For a scalar kernel
  /// those are a column of ScalarColumns.
  ErrorProbe(Suspension suspension, std::vector<Vec3d> positions, std::span<const Vec3d> own_forces,
             double tolerance);

  /// The larger of the two errors, in the measure of the tolerance. The operator needs its
  /// positions set again afterwards.
  [[nodiscard]] double error_of(EwaldOperator& mobility, Device& device) const;

  /// What `error_of` holds on the device while it runs.
  static double bytes_for(int particles) { return 3.4 * sizeof(Vec3d) * particles; }

  [[nodiscard]] std::span<const Vec3d> positions() const { return positions_; }
  [[nodiscard]] std::span<const Vec3d> random_forces() const {
    return std::span(forces_).first(positions_.size());
  }

 private:
  /// The summed squares of one column's errors at the targets: of its vectors, and of its
  /// potentials.
  [[nodiscard]] std::array<double, 2> squared_errors(ConstBlock result, std::size_t column,
                                                     Device& device) const;

  Suspension suspension_;
  std::vector<Vec3d> positions_;
  int random_columns_;
  std::vector<Vec3d> forces_;  ///< each column has an rms of one; the run's own come last
  std::vector<int> targets_;
  std::vector<Vec3d> exact_;
};

}  // namespace perrin
