#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/dynamics/simulation.hpp"

// How long a time step and a window may be.
namespace perrin {

/// How far a free sphere diffuses along an axis in one step.
double diffusive_step(const SimulationSettings& settings, double radius);

/// The time in which the stiffest overlap relaxes, 1 / (k (mu_i + mu_j)), if there is a repulsion.
/// Euler steps are unstable from twice that, and accurate well below it.
std::optional<double> contact_time(const System& system, const SimulationSettings& settings);

/// The like for the stiffest bond, wall or potential, with the name of its force. A table has none.
std::optional<std::pair<double, std::string>> stiffest_time(const System& system,
                                                            const SimulationSettings& settings);

/// At this share of that time, the mean energy of contacts is a twentieth too high.
inline constexpr double kAccurateShareOfContact = 0.2;

/// The times in which the stiffest trap pulls back one particle, 1 / (k mu), and all that it holds.
/// With hydrodynamics the second is shorter, since a cloud moves faster than its spheres would.
/// Euler steps are unstable from twice that one.
struct TrapTimes {
  double alone;
  double together;

  /// At a tenth of the first, the variance in a trap is a twentieth too high.
  [[nodiscard]] double longest_dt() const { return std::min(0.1 * alone, together); }
};

std::optional<TrapTimes> trap_times(const System& system, const SimulationSettings& settings);

/// By what share of their diameter hard spheres act too small, if there are any. An overlap is
/// undone a step late, which moves the wall in by 0.583 times the rms step of a pair's gap.
std::optional<double> hard_sphere_shrinkage(const System& system,
                                            const SimulationSettings& settings);

inline constexpr double kMostShrinkage = 0.02;

/// Tells of a time step with which the run is no longer even roughly right.
void warn_of_long_steps(const System& system, const SimulationSettings& settings,
                        const Notify& notify);

/// The rms distance, in radii, that particles may move among each other under one frozen mobility.
/// Up to this, the validation case `window` finds diffusion less than 1% too slow.
inline constexpr double kLongestFrozenMotion = 0.45;

/// The rms displacement, less its mean.
double relative_motion(std::span<const Vec3d> before, std::span<const Vec3d> after);

/// The longest window in which free diffusion stays within kLongestFrozenMotion.
int longest_sound_window(double radius, const SimulationSettings& settings);

}  // namespace perrin
