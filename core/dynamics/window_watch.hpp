#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/device/device.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// Warns, once, if particles move too far among each other under one frozen mobility. It follows
/// the windows numbered 0, 3, 15, 63 and so on.
class WindowWatch {
 public:
  WindowWatch(const SimulationSettings& settings, double radius, Notify notify)
      : window_(settings.hydrodynamics.window),
        strain_(window_ * settings.dt * settings.flow.shear_rate),
        radius_(radius),
        notify_(std::move(notify)) {}

  /// Call at the first step of each window.
  void observe(std::uint64_t step, Device& device, ConstBlock positions);
  /// Particles that were put elsewhere have not moved there, so it follows the next window instead.
  void ignore_jump();
  /// How many windows from `step` on it need not see.
  [[nodiscard]] std::uint64_t windows_unwatched(std::uint64_t step) const;

 private:
  int window_;
  double strain_;  ///< in a window
  double radius_;
  Notify notify_;
  std::uint64_t watched_ = 0;
  std::vector<Vec3d> start_;
};

}  // namespace perrin
