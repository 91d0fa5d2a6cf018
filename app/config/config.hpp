#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/dynamics/simulation.hpp"
#include "core/dynamics/system.hpp"
#include "core/errors.hpp"
#include "core/settings.hpp"

namespace perrin {

struct Node;

/// Particles are numbered with an int.
inline constexpr std::uint64_t kMostParticles = std::numeric_limits<int>::max();

/// The keys as the user wrote them, so that a problem found later can point at its line.
class Origins {
 public:
  Origins() = default;
  explicit Origins(std::shared_ptr<const Node> tree) : tree_(std::move(tree)) {}

  /// The same problem, prefixed with the file and line, or the `--set`, that gave the key.
  [[nodiscard]] InputError locate(const SettingError& error) const;

 private:
  std::shared_ptr<const Node> tree_;
};

struct BoxFromStartFile {};

struct VolumeFraction {
  double value = 0;
};

using BoxConfig = std::variant<BoxFromStartFile, VolumeFraction, Box>;

struct TypeConfig {
  std::string name;
  double radius = 1;
  std::optional<std::uint64_t> count;  ///< always there without a start file
};

struct ParticlesConfig {
  std::optional<std::filesystem::path> file;  ///< absolute; without one, types are packed at random
  std::int64_t frame = -1;                    ///< from 0; a negative one counts from the end
  std::vector<TypeConfig> types;              ///< in the order written, which System::types keeps
};

struct RunConfig {
  double dt = 0;
  std::uint64_t steps = 0;
  std::uint64_t seed = 0;  ///< drawn if none was given
};

struct OutputConfig {
  std::filesystem::path directory = "out";  ///< relative to the working directory
  std::uint64_t trajectory_every = 0;       ///< steps between frames; 0 for no trajectory
};

/// A checked configuration, with every default filled in.
struct Config {
  Fluid fluid;
  BoxConfig box;
  ParticlesConfig particles;
  std::vector<Force> forces;
  HydrodynamicSettings hydrodynamics;
  ComputeSettings compute;
  RunConfig run;
  OutputConfig output;
  Origins origins;
};

/// What `perrin apply` takes from the command line.
struct ApplyConfig {
  Fluid fluid;
  HydrodynamicSettings hydrodynamics;
  ComputeSettings compute;
  std::uint64_t seed = 0;  ///< drawn if none was given
  Origins origins;
};

// Each override is the `KEY=VALUE` of one `--set`, applied in order. Bad input throws InputError.

Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides);

/// `defaults` is a whole configuration in YAML, without a start file. The overrides may reach
/// fluid, forces, hydrodynamics, compute, run and box.volume_fraction.
Config load_bench_config(std::string_view defaults, std::span<const std::string> overrides);

/// The overrides may reach fluid, hydrodynamics, compute and run.seed.
ApplyConfig load_apply_config(std::span<const std::string> overrides);

/// Text that loads to the same Config from any directory.
std::string to_yaml(const Config& config);

SimulationSettings simulation_settings(const Config& config);

}  // namespace perrin
