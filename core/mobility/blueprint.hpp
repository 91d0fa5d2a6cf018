#pragma once

#include <optional>

#include "core/balance/planner.hpp"
#include "core/device/machine.hpp"
#include "core/mobility/job.hpp"

namespace perrin {

Halves halves_of(const Machine& machine, Placement placement);

/// How a job would be done in one placement: its phases, and the memory that each may take. Where
/// there is only one planner, its plan serves every request.
struct Blueprint {
  /// Throws SettingError if the job cannot be done so, and says what would fit.
  Blueprint(const Machine& on_machine, Placement in_placement, const Job& for_job,
            const Crowding& crowding);

  /// The cost model's time for one window, with the best plans.
  [[nodiscard]] double window_ms() const;

  Machine machine;
  Placement placement;
  Job job;
  Halves halves;
  std::optional<Planner> product;
  std::optional<Planner> block;
  int lanczos_width = 1;  ///< of the groups of columns, if block Lanczos is the sampler

 private:
  void make_planners(const Crowding& crowding);
  /// Returns the bytes that are missing, if any.
  double share_memory(double room);
  [[nodiscard]] double fixed_bytes() const;
};

}  // namespace perrin
