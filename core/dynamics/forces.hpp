#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/device/device.hpp"
#include "core/dynamics/system.hpp"

namespace perrin {

/// The total stiffness of the repulsions between each pair of types, as [type][type].
std::vector<double> stiffness_table(const System& system, std::span<const Force> forces);

/// A run's forces, on one device.
class Forces {
 public:
  /// `given` is empty, or has a fixed force for each particle.
  Forces(Device& device, const System& system, std::span<const Force> forces,
         std::span<const Vec3d> given);

  /// What that will hold on the device, at most.
  static double bytes_for(const System& system, std::span<const Force> forces,
                          std::span<const Vec3d> given);

  /// Empty if there are no forces.
  ConstBlock at(ConstBlock positions);
  double pair_energy(ConstBlock positions);

  [[nodiscard]] bool between_pairs() const { return field_ != nullptr; }
  /// Each particle's type, on the device.
  [[nodiscard]] const int* type_of() const { return type_of_.data(); }

 private:
  Device& device_;
  int particles_;
  Buffer<int> type_of_;
  Buffer<double> radii_;
  Buffer<double> stiffness_;
  Buffer<Vec3d> steady_;  ///< all that does not depend on the positions; empty if that is nothing
  Buffer<Vec3d> total_;
  Buffer<double> energy_;
  std::unique_ptr<ForceField> field_;
};

}  // namespace perrin
