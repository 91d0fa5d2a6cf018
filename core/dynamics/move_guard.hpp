#pragma once

#include <vector>

#include "core/device/device.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// Holds what each Move needs to notice a blow-up, and explains one.
class MoveGuard {
 public:
  MoveGuard(Device& device, const System& system, const SimulationSettings& settings);

  [[nodiscard]] const MoveLimit* limits() const { return on_device_.data(); }
  [[nodiscard]] Runaway* record() const { return record_.data(); }

  /// Waits for the steps so far. Throws BlowUp if one of them blew up.
  void check() const;

 private:
  Device& device_;
  double dt_;
  std::uint64_t first_step_;
  bool has_bonds_;
  std::vector<int> type_of_;
  std::vector<MoveLimit> limits_;
  Buffer<MoveLimit> on_device_;
  Buffer<Runaway> record_;
};

}  // namespace perrin
