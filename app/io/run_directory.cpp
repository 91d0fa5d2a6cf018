#include "app/io/run_directory.hpp"

#include <fmt/core.h>

#include <system_error>

#include "app/io/new_file.hpp"
#include "core/errors.hpp"

namespace perrin {

void require_no_run_in(const std::filesystem::path& directory) {
  for (const std::string_view name :
       {kConfigFile, kTrajectoryFile, kObservablesFile, kSummaryFile}) {
    if (is_taken(directory / name)) {
      throw InputError(
          fmt::format("{} already holds a run ({}), and nothing is overwritten. Choose another "
                      "directory with -o.",
                      directory.string(), name));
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

void claim_run_directory(const std::filesystem::path& directory, std::string_view config_yaml) {
  create_output_directory(directory);
  require_no_run_in(directory);
  require_creatable(directory / kConfigFile);
  write_new_file(directory / kConfigFile, config_yaml);
}

}  // namespace perrin
