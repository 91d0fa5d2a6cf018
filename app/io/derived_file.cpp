#include "app/io/derived_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <utility>

#include "app/io/new_file.hpp"

namespace perrin {
namespace {

bool starts_with(const std::filesystem::path& path, std::string_view opening) {
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(path, unreachable)) return false;
  std::string start(opening.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == opening;
}

}  // namespace

DerivedFile::DerivedFile(std::filesystem::path path, std::string_view opening)
    : path_(std::move(path)), draft_(fmt::format("{}.{}.part", path_.string(), getpid())) {
  require_creatable(starts_with(path_, opening) ? draft_ : path_);
}

void DerivedFile::write(std::string_view text) const {
  write_new_file(draft_, text);
  const RemoveUnlessKept unless_renamed(draft_);
  std::filesystem::rename(draft_, path_);
}

}  // namespace perrin
