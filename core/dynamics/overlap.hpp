#pragma once

#include <optional>
#include <string>

#include "core/dynamics/simulation.hpp"

namespace perrin {

/// If the repulsions are stiff enough to throw apart spheres that overlap at the start, says which
/// pair is hit the hardest and what to do.
std::optional<std::string> explosive_overlap(const Machine& machine, const System& system,
                                             const SimulationSettings& settings);

}  // namespace perrin
