#pragma once

#include <memory>
#include <optional>

#include "core/device/held_array.hpp"
#include "core/dynamics/potential_tables.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// A run's forces, on one device.
class Forces {
 public:
  Forces(Device& device, const System& system, const SimulationSettings& settings,
         ChargeLaw charges = {});

  /// What that will hold on the device, at most.
  static double bytes_for(const System& system, const SimulationSettings& settings);

  /// Under shear: the box of the next positions.
  void reshape(const Box& box, double strain_since_frozen);
  void replace_given(const HeldArray& forces);
  /// Call with the positions at which the mobility is frozen, since hard spheres must know it.
  void begin_window(ConstBlock positions);
  /// Those positions; none unless a mobility is frozen for several steps.
  [[nodiscard]] std::vector<Vec3d> frozen() const {
    return device_.download(frozen_.data(), frozen_.size());
  }
  /// Empty if there are no forces. `pairs` may have been found at these positions already.
  ConstBlock at(ConstBlock positions, const PairList* pairs = nullptr);
  /// Of all but the constant forces. The virial lacks that of charges in a periodic box.
  Tally tally(ConstBlock positions);

  /// Whether the near half's list holds all the pairs that are needed.
  [[nodiscard]] bool can_borrow_pairs() const { return can_borrow_pairs_; }
  /// Each particle's type, on the device.
  [[nodiscard]] const int* type_of() const { return type_of_.data(); }

 private:
  Device& device_;
  int particles_;
  bool between_pairs_;
  bool can_borrow_pairs_ = false;
  Buffer<int> type_of_;
  Buffer<double> radii_;
  Buffer<double> own_radii_;
  std::optional<Buffer<int>> large_;
  PotentialTables tables_;
  Buffer<Vec3d> steady_;
  Buffer<Vec3d> beside_given_;  ///< the constant forces, if there are given ones too
  Buffer<Vec3d> trap_stiffness_;
  Buffer<Vec3d> anchors_;
  Buffer<Vec3d> frozen_;
  Buffer<Vec3d> total_;
  Buffer<Tally> tally_;
  double least_energy_ = 0;  ///< of traps that pull against each other
  std::unique_ptr<ForceField> field_;
};

}  // namespace perrin
