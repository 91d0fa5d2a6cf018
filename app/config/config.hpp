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

#include "app/config/choices.hpp"
#include "core/dynamics/simulation.hpp"
#include "core/dynamics/system.hpp"
#include "core/errors.hpp"
#include "core/settings.hpp"

namespace perrin {

struct Node;

/// Particles are numbered with an int.
inline constexpr std::uint64_t kMostParticles = std::numeric_limits<int>::max();

/// H5MD stores steps with a sign.
inline constexpr std::uint64_t kMostSteps = std::numeric_limits<std::int64_t>::max();

/// The keys as the user wrote them, so that a problem found later can point at its line.
class Origins {
 public:
  Origins() = default;
  explicit Origins(std::shared_ptr<const Node> tree, std::string stage_name = {})
      : tree_(std::move(tree)), stage_name_(std::move(stage_name)) {}

  /// The same problem, prefixed with the file and line, or the `--set`, that gave the key.
  [[nodiscard]] InputError locate(const SettingError& error) const;
  /// Whether the user gave this dotted key.
  [[nodiscard]] bool gives(std::string_view key) const;

 private:
  std::shared_ptr<const Node> tree_;
  std::string stage_name_;
};

struct BoxFromStartFile {};

struct VolumeFraction {
  double value = 0;
};

using BoxConfig = std::variant<BoxFromStartFile, VolumeFraction, Box>;

struct TypeConfig {
  std::string name;
  std::optional<double> radius = 1;    ///< empty if each particle's is in the start file
  std::optional<std::uint64_t> count;  ///< always there without a start file
  std::optional<double> charge = 0;    ///< empty for the start file's
  double polydispersity = 0;
};

struct ChainConfig {
  std::string name;
  std::vector<int> beads = {};  ///< their types
  std::uint64_t repeat = 1;     ///< of that sequence in each chain
  std::uint64_t count = 1;
  std::optional<double> spacing = std::nullopt;  ///< empty for beads that touch

  [[nodiscard]] std::uint64_t length() const { return beads.size() * repeat; }
};

struct ParticlesConfig {
  std::optional<std::filesystem::path> file;  ///< absolute; without one, types are packed at random
  std::int64_t frame = -1;                    ///< from 0; a negative one counts from the end
  std::optional<Lattice> lattice;             ///< instead of random packing
  std::vector<TypeConfig> types;              ///< in the order written, which System::types keeps
  std::vector<ChainConfig> chains;
  std::optional<double> length_unit;  ///< the file's, in a run with physical units

  /// Of the particles that are to be made.
  [[nodiscard]] double count() const;
};

struct RunConfig {
  double dt = 0;
  std::uint64_t steps = 0;
  std::uint64_t seed = 0;  ///< drawn if none was given
  std::optional<double> max_move = std::nullopt;
  std::optional<double> wall_seconds = std::nullopt;  ///< of one process, whatever its stages
};

struct OutputConfig {
  std::filesystem::path directory = "out";  ///< relative to the working directory
  std::uint64_t trajectory_every = 0;       ///< steps between frames; 0 for no trajectory
  std::uint64_t observables_every = 0;      ///< likewise, between rows
  std::uint64_t checkpoint_every = 0;       ///< likewise
  double checkpoint_seconds = 600;
};

/// A checked configuration, with every default filled in. One with stages has the settings of the
/// first, and each stage is a whole Config in its turn.
struct Config {
  Fluid fluid;
  Flow flow;
  BoxConfig box;
  ParticlesConfig particles;
  std::vector<Force> forces;
  HydrodynamicSettings hydrodynamics;
  ElectrostaticSettings electrostatics;
  ComputeSettings compute;
  RunConfig run;
  OutputConfig output;
  Origins origins;
  std::vector<std::string> notes;  ///< about how it was read, for the user

  std::vector<Config> stages;
  std::string stage_name;        ///< empty unless this is one of those
  std::uint64_t first_step = 0;  ///< the steps of the stages before it
  double start_time = 0;
  double start_strain = 0;

  // Of the whole run, after so many steps of this stage.
  [[nodiscard]] double time_after(std::uint64_t steps) const {
    return start_time + static_cast<double>(steps) * run.dt;
  }
  [[nodiscard]] double strain_after(std::uint64_t steps) const {
    return start_strain + static_cast<double>(steps) * run.dt * flow.shear_rate;
  }
};

/// What is run, in order: the stages, or the configuration itself if it has none.
inline std::span<const Config> stages_of(const Config& config) {
  return config.stages.empty() ? std::span(&config, 1) : std::span(config.stages);
}

/// Calls change(config) on it and on each of its stages.
template <class Change>
void change_throughout(Config& config, Change change) {
  change(config);
  for (Config& stage : config.stages) change(stage);
}

/// What `perrin apply` takes from the command line.
struct ApplyConfig {
  Fluid fluid;
  HydrodynamicSettings hydrodynamics;
  ComputeSettings compute;
  std::uint64_t seed = 0;  ///< drawn if none was given
  Origins origins;
  ElectrostaticSettings electrostatics = {};
};

// Each override is the `KEY=VALUE` of one `--set`, applied in order. Bad input throws InputError.

/// A run that has begun has no more need of it.
enum class StartFile { kRequired, kMayBeGone };

inline StartFile start_file_for(bool resume) {
  return resume ? StartFile::kMayBeGone : StartFile::kRequired;
}

Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides,
                   StartFile start_file = StartFile::kRequired);

/// The same from a tree. Relative files are taken from `directory`.
Config read_config(Node written, const std::filesystem::path& directory,
                   std::span<const std::string> overrides, StartFile start_file);

/// The same from text. A relative start file is taken from the working directory.
Config parse_config(std::string_view yaml, std::span<const std::string> overrides = {},
                    StartFile start_file = StartFile::kRequired);

/// `defaults` is a whole configuration in YAML, without a start file. The overrides may reach
/// fluid, flow, forces, hydrodynamics, electrostatics, compute, run and box.volume_fraction.
Config load_bench_config(std::string_view defaults, std::span<const std::string> overrides);

/// The overrides may reach fluid, hydrodynamics, electrostatics, compute and run.seed.
ApplyConfig load_apply_config(std::span<const std::string> overrides);
ApplyConfig read_apply_config(Node written);

/// The overrides may reach compute, run.seed, and hydrodynamics but for its model.
ApplyConfig load_validate_config(std::span<const std::string> overrides);

/// Text that loads to the same Config from any directory.
std::string to_yaml(const Config& config);

/// Of one stage, or of a configuration without stages.
SimulationSettings simulation_settings(const Config& config);

/// Settings that open every device that any stage may use.
ComputeSettings machine_settings(const Config& config);

}  // namespace perrin
