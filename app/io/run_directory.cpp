#include "app/io/run_directory.hpp"

#include <fmt/core.h>

#include <system_error>

#include "app/io/new_file.hpp"
#include "core/errors.hpp"

namespace perrin {

void require_no_run_in(const std::filesystem::path& directory) {
  for (const std::string_view name :
       {kCheckpointFile, kConfigFile, kTrajectoryFile, kObservablesFile, kSummaryFile}) {
    if (is_taken(directory / name)) {
      throw InputError(fmt::format(
          "{} already holds a run ({}), and nothing is overwritten. {} another "
          "directory with -o.",
          directory.string(), name,
          name == kCheckpointFile ? "Add --resume, or choose" : "It has no checkpoint. Choose"));
    }
  }
}

void create_output_directory(const std::filesystem::path& directory) {
  std::error_code failure;
  std::filesystem::create_directories(directory, failure);
  if (failure) {
    throw InputError(fmt::format("cannot create the directory {}: {}. Choose another with -o.",
                                 directory.string(), failure.message()));
  }
}

DirectoryLock claim_run_directory(const std::filesystem::path& directory) {
  create_output_directory(directory);
  DirectoryLock lock(directory);
  require_no_run_in(directory);
  return lock;
}

}  // namespace perrin
