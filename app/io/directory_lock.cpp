#include "app/io/directory_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/errors.hpp"

namespace perrin {
namespace {

/// A file, and not the directory itself, since NFS locks only what is open for writing.
Descriptor lock_file(const std::filesystem::path& path) {
  const std::string directory = path.parent_path().string();
  for (;;) {
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    if (!file.is_open()) {
      throw InputError(fmt::format("cannot write in {}: {}. Choose another directory with -o.",
                                   directory, last_system_error()));
    }
    // Some cluster file systems have no locks, and a run there is better than none.
    if (flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError(
          fmt::format("another process is running in {}, or a Simulation is open there. Let it "
                      "end, or choose another directory.",
                      directory));
    }
    // Its last owner may have removed it between those two calls.
    struct stat status{};
    if (fstat(file.number(), &status) != 0 || status.st_nlink > 0) return file;
  }
}

}  // namespace

DirectoryLock::DirectoryLock(const std::filesystem::path& directory)
    : path_(directory / ".perrin-lock"), file_(lock_file(path_)) {}

DirectoryLock::~DirectoryLock() {
  if (file_.is_open()) unlink(path_.c_str());
}

}  // namespace perrin
