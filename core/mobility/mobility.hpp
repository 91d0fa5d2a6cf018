#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/device/machine.hpp"
#include "core/errors.hpp"
#include "core/math/random.hpp"
#include "core/mobility/report.hpp"
#include "core/mobility/suspension.hpp"
#include "core/settings.hpp"

namespace perrin {

struct HeldArray;

/// What a Mobility will mostly be asked for. Anything else works too, but may be slower.
struct MobilityUse {
  int force_columns = 1;  ///< at once
  int noise_columns = 0;
  std::span<const Vec3d> typical_forces;  ///< one column, for which the tolerance must hold too
  double configurations = 1;              ///< with many, it tunes itself
};

/// The RPY mobility M of one configuration. K columns of N vectors are
/// stored as [K][N].
class Mobility {
 public:
  /// Plans and measures the error. Throws SettingError if the settings cannot be met.
  Mobility(const Machine& machine, const Suspension& suspension, std::span<const Vec3d> positions,
           const HydrodynamicSettings& hydrodynamics, const ComputeSettings& compute,
           const MobilityUse& use, const Notify& notify);
  ~Mobility();
  Mobility(const Mobility&) = delete;
  Mobility& operator=(const Mobility&) = delete;

  /// The same particles in another configuration.
  void set_positions(std::span<const Vec3d> positions);

  /// M f, for each column of forces.
  [[nodiscard]] std::vector<Vec3d> apply(std::span<const Vec3d> forces);

  /// Independent columns with zero mean and covariance M.
  [[nodiscard]] std::vector<Vec3d> noise(int columns, const NormalSource& source);

  // The same for arrays on any device. These need hydrodynamics, and another sampler than Cholesky.
  void set_positions(const HeldArray& positions);
  void apply(const HeldArray& forces, const HeldArray& velocities);
  void noise(const NormalSource& source, const HeldArray& columns);

  [[nodiscard]] EngineReport report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perrin
