#pragma once

#include "core/balance/crowding.hpp"
#include "core/kernels/interaction.hpp"
#include "core/math/box.hpp"

namespace perrin {

/// What one use of an operator asks for.
struct Duty {
  int force_columns = 1;
  int noise_columns = 0;
  int uses_per_search = 1;  ///< uses between one set of positions and the next

  [[nodiscard]] int columns() const {
    return force_columns > noise_columns ? force_columns : noise_columns;
  }
};

/// All that planning knows of a system.
struct Workload {
  Box box;
  double radius;  ///< the engine's unit of length
  int particles;
  Crowding crowding;
  double tolerance;
  Duty duty;
  /// In radii: how far particles diffuse along an axis between searches; 0 if that is not known.
  double motion = 0;
  Interaction interaction = {};
};

}  // namespace perrin
