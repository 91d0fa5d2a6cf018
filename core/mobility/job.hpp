#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/balance/crowding.hpp"
#include "core/ewald/scalar_columns.hpp"
#include "core/mobility/error_probe.hpp"
#include "core/mobility/suspension.hpp"
#include "core/settings.hpp"

namespace perrin {

/// What the mobility will be asked for. A window is the life of one set of positions: it has one
/// block of noise, and `hydrodynamics.window` products.
struct Job {
  Suspension suspension;
  int particles = 0;
  HydrodynamicSettings hydrodynamics;
  ComputeSettings compute;
  int force_columns = 0;     ///< of one product
  int noise_columns = 0;     ///< of one block
  bool together = false;     ///< one request asks for both
  double windows = 1;        ///< how many are expected; a short job tunes less
  double callers_bytes = 0;  ///< that the caller will keep on the device, inside the memory cap
  double motion = 0;         ///< in radii, by diffusion along an axis in a window; 0 if unknown
  /// Under shear, the box that the positions are in. The suspension's is then the most tilted that
  /// it will be, for which all plans are made and measured.
  std::optional<Box> sheared_box = std::nullopt;

  /// The vectors in a column of a request.
  [[nodiscard]] int source_length() const {
    return perrin::source_length(suspension.interaction, particles);
  }
  [[nodiscard]] int result_length() const {
    return perrin::result_length(suspension.interaction, particles);
  }
};

inline Crowding crowding_of(const Job& job, std::span<const Vec3d> positions) {
  return {job.sheared_box.value_or(job.suspension.box), job.suspension.radius, positions};
}

inline std::shared_ptr<const ErrorProbe> probe_of(const Job& job, std::vector<Vec3d> positions,
                                                  std::span<const Vec3d> own_forces) {
  // Whole cells slide past each other to reach that tilt, so the structure within them is kept.
  if (job.sheared_box) {
    for (Vec3d& position : positions) position = job.sheared_box->wrapped(position);
  }
  return std::make_shared<const ErrorProbe>(job.suspension, std::move(positions), own_forces,
                                            job.hydrodynamics.tolerance);
}

}  // namespace perrin
