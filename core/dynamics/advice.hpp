#pragma once

#include <optional>
#include <span>

#include "core/dynamics/simulation.hpp"

// How long a time step and a window may be.
namespace perrin {

/// The time in which the stiffest overlap relaxes, 1 / (k (mu_i + mu_j)), if there is a repulsion.
/// Euler steps are unstable from twice that, and accurate well below it.
std::optional<double> contact_time(const System& system, const SimulationSettings& settings);

/// At this share of that time, the mean energy of contacts is a twentieth too high.
inline constexpr double kAccurateShareOfContact = 0.2;

/// The rms distance, in radii, that particles may move among each other under one frozen mobility.
inline constexpr double kLongestFrozenMotion = 0.5;

/// The rms displacement, less its mean.
double relative_motion(std::span<const Vec3d> before, std::span<const Vec3d> after);

/// The longest window in which free diffusion stays within kLongestFrozenMotion.
int longest_sound_window(double radius, const SimulationSettings& settings);

}  // namespace perrin
