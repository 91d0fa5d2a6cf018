#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "core/balance/calibration.hpp"
#include "core/balance/candidates.hpp"
#include "core/balance/menu.hpp"

namespace perrin {

/// Proposes plans for one workload, and learns from what measurements say of them. It allocates
/// nothing on a device.
class Planner {
 public:
  /// Throws SettingError for pins or a precision that cannot serve.
  Planner(Halves halves, const Workload& workload, const PlanPins& pins,
          std::optional<Precision> precision, RateBook& rates);

  [[nodiscard]] Halves halves() const { return halves_; }
  [[nodiscard]] const Workload& workload() const { return workload_; }

  /// The least that any plan needs on the device that holds the mesh.
  [[nodiscard]] double least_bytes(double room_on_host) const;
  void set_room(OperatorBytes room) { room_ = room; }

  /// Never empty. Throws SettingError if no plan fits in the room.
  [[nodiscard]] Menu menu() const;
  /// Has the transforms of the likeliest plans timed, for up to `budget_ms`, to improve the menu.
  void time_transforms(double budget_ms) const;
  /// Whether no safe plan has a shorter cutoff.
  [[nodiscard]] bool has_shortest_cutoff(const EwaldPlan& plan) const;

  [[nodiscard]] bool would_accept(double measured_error) const;
  /// The same, but after a miss the next menu is stricter. Throws SettingError if none could be.
  bool accepts(const EwaldPlan& plan, double measured_error);
  /// Withdraws the plans that need as much as `plan` of the memory that ran out.
  void ran_out(const EwaldPlan& plan, const OutOfMemory& failure);
  /// Keeps to cutoffs that make the near half positive in any configuration. Returns false if that
  /// changes nothing.
  bool insist_on_positivity();
  /// Starts afresh from the estimates, for a structure that has changed.
  void set_crowding(const Crowding& crowding);

 private:
  [[nodiscard]] double allowance() const;
  [[noreturn]] void give_up(const EwaldPlan& plan, double measured_error) const;
  void find_candidates();

  Halves halves_;
  Workload workload_;
  RateBook* rates_;
  bool precision_is_pinned_;
  PlanLimits limits_;
  OperatorBytes room_{HUGE_VAL, HUGE_VAL};
  std::vector<EwaldPlan> candidates_;
  bool last_resort_ = false;  ///< the estimates admit no plan, so a measurement alone decides
  int misses_ = 0;            ///< in a row
};

}  // namespace perrin
