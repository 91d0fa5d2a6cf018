#pragma once

#include <filesystem>
#include <string_view>

namespace perrin {

inline constexpr std::string_view kConfigFile = "config.yaml";
inline constexpr std::string_view kTrajectoryFile = "trajectory.h5md";
inline constexpr std::string_view kObservablesFile = "observables.csv";
inline constexpr std::string_view kSummaryFile = "summary.json";

/// Throws InputError if `directory` holds any file of a run. Changes nothing.
void require_no_run_in(const std::filesystem::path& directory);

/// With its parents. Throws InputError if it cannot.
void create_output_directory(const std::filesystem::path& directory);

/// Creates the directory and writes the configuration into it. Of several processes that try at
/// once, one succeeds and the others get an InputError.
void claim_run_directory(const std::filesystem::path& directory, std::string_view config_yaml);

}  // namespace perrin
