#pragma once

#include <functional>
#include <span>

#include "app/cli/console.hpp"
#include "app/sweep/watchdog.hpp"
#include "app/sweep/workshop.hpp"

namespace perrin::sweep {

/// Does those of the workshop's tasks that the watchdog has not seen end, with one display of
/// progress. A run that fails leaves its reason beside its directory.
void run_locally(const Plan& plan, std::span<const Task> tasks, const Workshop& workshop,
                 const Watchdog& watchdog, Console& console,
                 const std::function<bool()>& should_stop);

}  // namespace perrin::sweep
