#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/mobility/array_sum.hpp"

namespace perrin {

/// Each as [K][N].
struct Potentials {
  std::vector<double> potentials;
  std::vector<Vec3d> fields;
};

/// What a PointSum will mostly be asked for.
struct PointUse {
  double tolerance = 1e-3;
  int columns = 1;                               ///< at once
  std::span<const double> typical_sources = {};  ///< of a scalar kernel, for which it must hold too
  double configurations = 1;                     ///< with many, it tunes itself
};

/// The job of summing `kernel` over points. Throws InputError for a kernel that is not finite.
Job job_of_points(const Box& box, std::shared_ptr<const Kernel> kernel,
                  std::span<const Vec3d> positions, double tolerance, ComputeSettings compute);

/// Columns of N numbers, laid out as ScalarColumns has them.
std::vector<Vec3d> pack_scalars(std::span<const double> sources, int particles);

/// A Kernel's sum over points, in the user's units. Only Coulomb can be summed
/// in open space.
class PointSum {
 public:
  /// Plans and measures the error. Throws SettingError if the settings cannot be met.
  PointSum(const Machine& machine, const Box& box, std::shared_ptr<const Kernel> kernel,
           std::span<const Vec3d> positions, const ComputeSettings& compute, const PointUse& use,
           const Notify& notify);

  void set_positions(std::span<const Vec3d> positions) { sum_.set_positions(positions); }
  /// Of a scalar kernel.
  [[nodiscard]] Potentials potentials(std::span<const double> sources);
  // The same for arrays on any device.
  void set_positions(const HeldArray& positions) { sum_.set_positions(positions); }
  void potentials(const HeldArray& sources, const HeldArray& potentials, const HeldArray& fields);
  /// Of a flow kernel.
  [[nodiscard]] std::vector<Vec3d> flow(std::span<const Vec3d> forces);

  [[nodiscard]] EngineReport report() const { return sum_.report(); }

 private:
  ArraySum sum_;
};

}  // namespace perrin
