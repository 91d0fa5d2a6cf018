#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/analysis/curves.hpp"
#include "app/analysis/msd.hpp"
#include "app/io/trajectory_reader.hpp"
#include "core/device/machine.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

struct AnalysisSettings {
  int most_frames = 1;  ///< for the structure. The MSD uses all
  std::optional<double> r_max;
  std::optional<double> q_max;
  /// Hears of each frame before it is worked on, and what for. By then the settings are accepted.
  std::function<void(std::string_view purpose, std::size_t done, std::size_t frames)> on_frame;
};

struct TypeMsd {
  int type = 0;
  std::vector<MsdPoint> curve;
};

/// What the frames of one stage show.
struct StageAnalysis {
  std::string name;  ///< empty in a run without stages
  std::size_t frames = 0;
  double first_time = 0;
  double last_time = 0;
  std::vector<MsdPoint> msd;
  std::vector<TypeMsd> msd_by_type;
  // Open space has none of these three.
  std::optional<Curves> pair_distribution;
  std::optional<Curves> structure_factor;
  std::optional<Curves> hydrodynamic_function;  ///< of a stage with hydrodynamics
};

/// Analyses the frames of a stage, of which there must be some, holding one at a time. Throws
/// InputError for settings that do not fit the system.
StageAnalysis analyze_stage(const TrajectoryReader& trajectory, FrameRange frames,
                            const SimulationSettings& stage, const AnalysisSettings& settings,
                            const Machine& machine, const Notify& notify);

}  // namespace perrin
