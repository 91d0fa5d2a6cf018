#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/config/tree.hpp"

namespace perrin::sweep {

/// Keys that move together, or one alone.
struct Axis {
  std::vector<std::string> keys;
  std::vector<std::vector<Node>> values;  ///< for each key, equally many
};

struct SlurmSettings {
  std::vector<std::string> options;  ///< of sbatch, for every job
  // Of each run.
  int cpus = 1;
  std::optional<int> gpus;
  std::string gpu_type;  ///< empty for any
};

struct SweepFile {
  std::string name;
  Node base;  ///< with `set` and `--set` applied
  std::filesystem::path base_directory;
  std::vector<Axis> axes;
  int replicas = 1;
  std::optional<int> at_once;
  SlurmSettings slurm;
  std::vector<std::string> warnings;
};

/// `tree` is the content of `file`. Throws InputError. The configuration itself is not checked yet.
SweepFile read_sweep(const Node& tree, const std::filesystem::path& file,
                     std::span<const std::string> overrides);

}  // namespace perrin::sweep
