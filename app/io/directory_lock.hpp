#pragma once

#include <filesystem>
#include <utility>

#include "app/io/descriptor.hpp"

namespace perrin {

/// Keeps other runs out of a directory, until it is destroyed or its process dies.
class DirectoryLock {
 public:
  /// Throws InputError if another process has it, or if the directory cannot be written.
  explicit DirectoryLock(const std::filesystem::path& directory);
  DirectoryLock(DirectoryLock&&) = default;
  DirectoryLock& operator=(DirectoryLock&&) = delete;
  ~DirectoryLock();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace perrin
