#pragma once

#include <filesystem>
#include <string_view>

#include "app/io/directory_lock.hpp"

namespace perrin {

inline constexpr std::string_view kCheckpointFile = "checkpoint.h5";
inline constexpr std::string_view kConfigFile = "config.yaml";
inline constexpr std::string_view kTrajectoryFile = "trajectory.h5md";
inline constexpr std::string_view kObservablesFile = "observables.csv";
inline constexpr std::string_view kSummaryFile = "summary.json";

/// Throws InputError if `directory` holds any file of a run. Changes nothing.
void require_no_run_in(const std::filesystem::path& directory);

/// With its parents. Throws InputError if it cannot.
void create_output_directory(const std::filesystem::path& directory);

/// Creates the directory for a new run. Of several processes that try at once, one succeeds and the
/// others get an InputError.
DirectoryLock claim_run_directory(const std::filesystem::path& directory);

}  // namespace perrin
