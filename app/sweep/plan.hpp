#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/config/config.hpp"
#include "app/config/sweep_file.hpp"
#include "app/sweep/inputs.hpp"
#include "app/sweep/manifest.hpp"

namespace perrin::sweep {

/// One replica of one point.
struct Task {
  std::size_t point;
  int replica;  ///< from 0
};

/// A sweep with all its points spelt out.
class Plan {
 public:
  /// Reads every point's configuration, and throws InputError for the first that is bad. Without a
  /// `directory` it takes the configuration's.
  Plan(const SweepFile& file, const std::optional<std::string>& directory);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] const Config& config_of(std::size_t point) const { return configs_[point]; }
  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  /// On the sweep as a whole.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// The runs that are not complete, point by point.
  [[nodiscard]] std::vector<Task> missing() const;

  /// With the run's own seeds and directory.
  [[nodiscard]] Config config_of(Task task) const;
  [[nodiscard]] std::string name_of(Task task) const {
    return run_name(manifest_.points[task.point], task.replica);
  }
  [[nodiscard]] std::string label_of(Task task) const {
    return manifest_.label(manifest_.points[task.point], task.replica);
  }
  /// The same error, said of a point.
  [[nodiscard]] InputError at_point(std::size_t point, const InputError& error) const;

 private:
  void add_point(const SweepFile& file, std::size_t index);
  void name_points();
  void note_points_left_out(const Manifest& earlier);
  [[nodiscard]] std::string identity_of(std::size_t point) const;

  std::filesystem::path directory_;
  Manifest manifest_;
  std::vector<Config> configs_;
  Inputs inputs_;
  std::vector<std::string> notes_;
};

}  // namespace perrin::sweep
