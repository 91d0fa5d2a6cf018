#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "app/analysis/estimate.hpp"
#include "app/sweep/manifest.hpp"

namespace perrin::sweep {

inline constexpr std::string_view kResultsFile = "results.csv";
// Beside a run's directory.
inline constexpr const char* kLogSuffix = ".log";
inline constexpr const char* kFailureSuffix = ".failed";

struct PointResults {
  int replicas = 0;  ///< that are complete
  std::map<std::string, Estimate> means;
};

struct Failure {
  std::string label;
  std::string reason;
};

struct Results {
  std::vector<std::string> names;  ///< of all the means, in order
  std::vector<PointResults> points;
  std::vector<Failure> failures;
  std::size_t complete = 0;
  std::size_t runs = 0;
};

/// Reads what the runs have left so far, and writes the table of results.
Results collect(const std::filesystem::path& directory, const Manifest& manifest);

}  // namespace perrin::sweep
