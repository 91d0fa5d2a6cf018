#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "app/config/resumed.hpp"
#include "app/io/recorder.hpp"
#include "app/io/summary.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// All that a run needs to go on, besides its configuration.
struct Checkpoint {
  System start;  ///< as the stage began
  std::size_t stage = 0;
  SimulationState state = {};
  std::map<std::string, Trap> traps = {};  ///< of the stage, by name
  double seconds = 0;                      ///< that its steps have taken
  nlohmann::json meters = {};

  std::vector<StageSettings> settings = {};
  std::string hardware = {};
  RecordMarks marks = {};
  std::vector<StageJson> summaries = {};  ///< of the stages that are complete

  [[nodiscard]] bool stage_is_complete() const { return summaries.size() > stage; }
};

/// Leaves either the whole new file or the earlier one, and returns when it is on the disk. It is
/// also a trajectory of one frame.
void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint,
                      const Config& stage);

/// Throws an InputError that names the file, if it is damaged or too new.
Checkpoint read_checkpoint(const std::filesystem::path& path);

}  // namespace perrin
