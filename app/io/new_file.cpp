#include "app/io/new_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "app/io/descriptor.hpp"
#include "core/errors.hpp"

namespace perrin {
namespace {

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

GrowingTextFile::GrowingTextFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wx")) {
  if (file_) return;
  if (errno == EEXIST) throw name_taken(path_);
  throw write_failure(path_, last_system_error());
}

GrowingTextFile::GrowingTextFile(std::filesystem::path path, std::uintmax_t bytes)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "a")) {
  if (!file_ || ftruncate(fileno(file_.get()), static_cast<off_t>(bytes)) != 0)
    throw write_failure(path_, last_system_error());
}

void GrowingTextFile::write(std::string_view text) {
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
  GrowingTextFile file(path);
  RemoveUnlessKept unfinished(path);
  file.write(text);
  unfinished.keep();
}

void force_to_disk(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot do this for a directory.
  if (!file.is_open() || (fsync(file.number()) != 0 && errno != EINVAL))
    throw write_failure(path, last_system_error());
}

void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path& draft)>& write) {
  const std::filesystem::path draft = path.string() + ".part";
  unlink(draft.c_str());  // a killed process may have left it
  const RemoveUnlessKept unless_renamed(draft);
  write(draft);
  force_to_disk(draft);
  if (std::rename(draft.c_str(), path.c_str()) != 0) throw write_failure(path, last_system_error());
  force_to_disk(path.parent_path() / ".");
}

void replace_text(const std::filesystem::path& path, std::string_view text) {
  replace_file(path, [&](const std::filesystem::path& draft) { write_new_file(draft, text); });
}

}  // namespace perrin
