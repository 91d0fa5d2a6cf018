#pragma once

#include <filesystem>
#include <string_view>

namespace perrin {

/// A file that can be made again from a run's data, and so may replace an earlier one of its kind.
class DerivedFile {
 public:
  /// Throws InputError if the file cannot be written, or if the name is taken by anything that does
  /// not start with `opening`.
  DerivedFile(std::filesystem::path path, std::string_view opening);

  /// Leaves either all of the text or the earlier file.
  void write(std::string_view text) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace perrin
