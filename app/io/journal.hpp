#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "app/io/descriptor.hpp"

namespace perrin {

/// The replacement of some bytes of a file by as many others.
struct Overwrite {
  std::uint64_t offset = 0;
  std::string before;
  std::string after;
};

/// Whether the death of the process can leave such a write half done: Linux looks for a fatal
/// signal before each page.
constexpr bool can_be_cut(std::uint64_t offset, std::uint64_t size) {
  constexpr std::uint64_t kSmallestPage = 4096;
  return offset % kSmallestPage + size > kSmallestPage;
}

std::filesystem::path journal_of(const std::filesystem::path& file);

/// A second file, which holds the write that is under way in the first. It throws system_error.
class Journal {
 public:
  /// Replaces any journal that `file` has.
  explicit Journal(const std::filesystem::path& file);
  /// Removes it, unless a write was begun and not ended.
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  void begin(const Overwrite& write);
  void end();

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  bool is_writing_ = false;
};

/// Whether `file` holds the first part of the write in its journal, and the old bytes after that.
/// Throws InputError if the journal is of a later version.
bool has_cut_write(const std::filesystem::path& file);

/// Completes such a write, and otherwise changes nothing. So a journal cannot harm another file
/// that has taken the place of its own. The caller must know that no writer lives.
void complete_cut_write(const std::filesystem::path& file);

}  // namespace perrin
