#pragma once

#include <cstdint>
#include <string>

#include "app/version.hpp"

// The version that each kind of file states. tests/formats keeps a file of every one.
namespace perrin {

inline constexpr int kConfigFormat = 1;
inline constexpr int kTrajectoryFormat = 1;
inline constexpr int kJournalFormat = 1;
inline constexpr int kCheckpointFormat = 1;
inline constexpr int kObservablesFormat = 1;
inline constexpr int kSummaryFormat = 1;
inline constexpr int kAnalysisFormat = 1;
inline constexpr int kValidationFormat = 1;
inline constexpr int kApplyFormat = 1;
inline constexpr int kSweepFormat = 1;  ///< of all the files that are a sweep's own

/// Why a file of a later version is refused.
inline std::string too_new(std::uint64_t found, int newest) {
  return "it has format version " + std::to_string(found) + ", and Perrin " +
         std::string(version()) + " reads up to " + std::to_string(newest) + "; use a newer Perrin";
}

}  // namespace perrin
