#include "app/io/new_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/errors.hpp"

namespace perrin {
namespace {

std::string last_system_error() { return std::generic_category().message(errno); }

InputError name_taken(const std::filesystem::path& path) {
  return InputError(fmt::format(
      "{} exists, and nothing is overwritten. Choose another name or remove it.", path.string()));
}

}  // namespace

bool is_taken(const std::filesystem::path& path) {
  std::error_code unreachable;
  return std::filesystem::exists(std::filesystem::symlink_status(path, unreachable));
}

void require_creatable(const std::filesystem::path& path) {
  if (is_taken(path)) throw name_taken(path);
  const std::filesystem::path directory = path.parent_path() / ".";
  if (access(directory.c_str(), W_OK) != 0) {
    const std::string reason = last_system_error();
    throw InputError(
        fmt::format("cannot create {}: {}. Choose a directory that exists and can be written.",
                    path.string(), reason));
  }
}

std::runtime_error write_failure(const std::filesystem::path& path, std::string_view reason) {
  return std::runtime_error(fmt::format("cannot write {}: {}", path.string(), reason));
}

NewTextFile::NewTextFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wx")) {
  if (file_) return;
  if (errno == EEXIST) throw name_taken(path_);
  throw write_failure(path_, last_system_error());
}

void NewTextFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() ||
      std::fflush(file_.get()) != 0) {
    throw write_failure(path_, last_system_error());
  }
}

RemoveUnlessKept::~RemoveUnlessKept() {
  std::error_code ignored;
  if (!kept_) std::filesystem::remove(path_, ignored);
}

void write_new_file(const std::filesystem::path& path, std::string_view text) {
  NewTextFile file(path);
  RemoveUnlessKept unfinished(path);
  file.write(text);
  unfinished.keep();
}

}  // namespace perrin
