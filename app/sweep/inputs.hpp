#pragma once

#include <cstdint>
#include <filesystem>
#include <map>

#include "app/config/config.hpp"

namespace perrin::sweep {

/// The start files and tables of a sweep. Its runs read copies, so an edit reaches none of them.
class Inputs {
 public:
  /// Notes what the configuration's files hold now.
  void add(Config config);
  [[nodiscard]] std::uint64_t hash_of(const std::filesystem::path& file) const {
    return hashes_.at(file);
  }

  /// The sweep's `directory` must be locked. Throws if a file has changed since it was added.
  void copy_into(const std::filesystem::path& directory) const;
  [[nodiscard]] Config with_copies(Config config, const std::filesystem::path& directory) const;

 private:
  [[nodiscard]] std::filesystem::path copy_of(const std::filesystem::path& file,
                                              const std::filesystem::path& directory) const;

  std::map<std::filesystem::path, std::uint64_t> hashes_;
};

}  // namespace perrin::sweep
