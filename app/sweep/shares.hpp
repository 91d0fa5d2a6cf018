#pragma once

#include <span>
#include <vector>

#include "app/run/scheduler.hpp"
#include "app/sweep/plan.hpp"

namespace perrin::sweep {

/// The threads, and the part of a card, that each of these runs gets. Throws InputError for a bad
/// start file, which it reads for the number of particles.
std::vector<Demand> share_out(const Plan& plan, std::span<const Task> tasks,
                              const Resources& resources);

/// Throws InputError if a run that is to be timed wants more threads than `cores`.
void require_timed_threads(const Plan& plan, int cores, std::string_view what_they_are);

}  // namespace perrin::sweep
