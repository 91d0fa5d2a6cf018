#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perrin::sweep {

inline constexpr std::string_view kManifestFile = "sweep.json";

struct PointEntry {
  std::vector<std::string> values;  ///< of the keys, axis by axis
  std::string directory;            ///< inside the sweep's
  std::uint64_t steps = 0;          ///< of the last stage
};

/// What a sweep's directory says of the latest sweep that ran there.
struct Manifest {
  std::string name;
  std::uint64_t seed = 0;                      ///< for a configuration that gives none
  std::vector<std::vector<std::string>> axes;  ///< their keys
  int replicas = 1;
  std::vector<PointEntry> points;

  [[nodiscard]] std::vector<std::string> keys() const;
  /// Whether a key of `compute` is varied, so that times are what is compared.
  [[nodiscard]] bool is_timed() const;
  /// As "key=value, key=value".
  [[nodiscard]] std::string label(const PointEntry& point) const;
  [[nodiscard]] std::string label(const PointEntry& point, int replica) const;
};

/// A replica's directory, inside the sweep's. Its log and the like have this name and a suffix.
inline std::string run_name(const PointEntry& point, int replica) {
  return point.directory + "/" + std::to_string(replica + 1);
}

/// Empty if the directory has none. Throws InputError if it is damaged or too new.
std::optional<Manifest> read_manifest(const std::filesystem::path& directory);
/// The directory must be locked.
void write_manifest(const std::filesystem::path& directory, const Manifest& manifest);

}  // namespace perrin::sweep
