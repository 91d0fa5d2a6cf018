#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/device/machine.hpp"
#include "core/errors.hpp"
#include "core/math/box.hpp"
#include "core/mobility/report.hpp"
#include "core/settings.hpp"

namespace perrin {

/// Equal spheres in a periodic box.
struct Suspension {
  Box box;
  double radius = 1;
  double viscosity = Fluid{}.viscosity;
};

/// The periodic RPY mobility M on host arrays. K columns of N vectors are stored as [K][N].
class Mobility {
 public:
  /// Plans for these positions and measures the error. `columns` is how many will usually be asked
  /// for at once. Throws SettingError if the settings cannot be met.
  Mobility(const Machine& machine, const Suspension& suspension, std::span<const Vec3d> positions,
           const HydrodynamicSettings& hydrodynamics, const ComputeSettings& compute, int columns,
           const Notify& notify);
  ~Mobility();
  Mobility(const Mobility&) = delete;
  Mobility& operator=(const Mobility&) = delete;

  void set_positions(std::span<const Vec3d> positions);

  /// M f, for each column of forces.
  [[nodiscard]] std::vector<Vec3d> apply(std::span<const Vec3d> forces);

  /// Independent columns with zero mean and covariance M. Those of one seed are numbered, and
  /// this returns `first` and the ones after it.
  [[nodiscard]] std::vector<Vec3d> noise(int columns, std::uint64_t seed, std::uint64_t first = 0);

  [[nodiscard]] EngineReport report() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace perrin
