#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/device/machine.hpp"
#include "core/settings.hpp"
#include "validation/case.hpp"

namespace perrin::validation {

std::span<const Case* const> all_cases();

struct SuiteSettings {
  Effort effort;
  std::uint64_t seed = 0;              ///< from which each run's own is derived
  std::vector<std::string> overrides;  ///< for every run, as `--set` takes them
  int workers = 1;                     ///< runs side by side, on one thread each
  /// Called for each run, on its thread.
  std::function<Machine()> make_machine;
  /// Told the share of the work that is done, by one worker at a time.
  std::function<void(double)> on_progress = [](double) {};
};

struct CaseReport {
  const Case* subject = nullptr;
  Findings findings;
  std::optional<std::string> failure;  ///< why a run did not finish; there are no findings then
  double run_seconds = 0;              ///< summed over its runs

  [[nodiscard]] bool passed() const;
};

struct SuiteReport {
  std::vector<CaseReport> cases;
  std::set<Placement> placements;  ///< that the runs with hydrodynamics had
  double seconds = 0;

  [[nodiscard]] bool passed() const;
  [[nodiscard]] std::size_t checks() const;
};

/// Runs the cases through the driver of `perrin run`. Throws InputError if the overrides cannot be
/// met.
SuiteReport run_suite(std::span<const Case* const> cases, const SuiteSettings& settings);

}  // namespace perrin::validation
