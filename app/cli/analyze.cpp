#include <fmt/core.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <optional>

#include "app/analysis/stage_analysis.hpp"
#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/tables.hpp"
#include "app/config/config.hpp"
#include "app/io/analysis_json.hpp"
#include "app/io/derived_file.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "cpu/device.hpp"

namespace perrin {
namespace {

constexpr std::string_view kAnalysisFile = "analysis.json";

void require_trajectory_in(const std::filesystem::path& directory) {
  if (!is_taken(directory / kConfigFile)) {
    throw InputError(fmt::format("{} holds no run: there is no {}. Give the directory of a run.",
                                 directory.string(), kConfigFile));
  }
  if (!is_taken(directory / kTrajectoryFile)) {
    throw InputError(fmt::format(
        "{} has no {}. Structure needs a run with output.trajectory.every above 0; diffusion is in "
        "{} without one.",
        directory.string(), kTrajectoryFile, kSummaryFile));
  }
}

/// The frames of each of the configuration's stages.
std::vector<FrameRange> frames_by_stage(const TrajectoryReader& trajectory, const Config& config) {
  if (!std::ranges::equal(trajectory.stages(), config.stages, {}, &StageSpan::name,
                          &Config::stage_name)) {
    throw InputError(fmt::format("{} and {} have different stages, so they are not of one run.",
                                 kConfigFile, kTrajectoryFile));
  }
  if (config.stages.empty()) return {trajectory.frames()};
  std::vector<FrameRange> frames;
  for (const StageSpan& stage : trajectory.stages()) frames.push_back(trajectory.frames_of(stage));
  return frames;
}

auto show_progress(Console& console, const std::string& stage_name) {
  return [&console, stage = stage_name.empty() ? "" : "stage " + stage_name + ": "](
             std::string_view purpose, std::size_t done, std::size_t frames) {
    console.release_notes();
    if (console.is_terminal()) {
      console.show_status(fmt::format("{}{}, frame {} of {}", stage, purpose, done + 1, frames));
      if (done + 1 == frames) console.end_status();
    } else if (done == 0) {
      console.note(fmt::format("{}finding {} from {} frames", stage, purpose, frames));
    }
  };
}

std::vector<StageAnalysis> analyze(const TrajectoryReader& trajectory, const Config& config,
                                   const AnalyzeOptions& options) {
  Console console;
  for (const std::string& note : config.notes) console.note(note);
  const std::vector<FrameRange> frames = frames_by_stage(trajectory, config);
  const Machine machine =
      assemble_machine(machine_settings(config), CacheAccess::kReadWrite, console.notifier());
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, cpu::threads());
  if (trajectory.types().size() > Groups::kMostTypes) {
    console.note(
        fmt::format("there are more than {} types, so the structure is only given for all "
                    "particles together",
                    Groups::kMostTypes));
  }

  std::vector<StageAnalysis> stages;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Config& stage = stages_of(config)[i];
    if (frames[i].size() == 0) {
      console.note(fmt::format("stage {} has no frames", stage.stage_name));
      continue;
    }
    const AnalysisSettings settings{options.frames, options.r_max, options.q_max,
                                    show_progress(console, stage.stage_name)};
    try {
      stages.push_back(analyze_stage(trajectory, frames[i], simulation_settings(stage), settings,
                                     machine, console.notifier()));
    } catch (const SettingError& error) {
      throw stage.origins.locate(error);
    }
    stages.back().name = stage.stage_name;
  }
  if (stages.empty())
    throw InputError(fmt::format("no frame of {} is in a stage", kTrajectoryFile));
  return stages;
}

void print_peak(std::string_view label, std::string_view abscissa, const Curves& curves) {
  const auto peak = std::ranges::max_element(curves.all, {}, &Estimate::value);
  print_row(label, peak == curves.all.end()
                       ? "none"
                       : fmt::format("{} at {} = {:.4g}", with_error(*peak), abscissa,
                                     curves.x[peak - curves.all.begin()]));
}

void print_stage(const StageAnalysis& stage) {
  if (!stage.name.empty()) print_row("stage", stage.name);
  print_row("frames", fmt::format("{}, from time {:.6g} to {:.6g}", stage.frames, stage.first_time,
                                  stage.last_time));
  if (stage.pair_distribution) print_peak("highest g(r)", "r", *stage.pair_distribution);
  if (stage.structure_factor) print_peak("highest S(q)", "q", *stage.structure_factor);
  if (stage.hydrodynamic_function) print_peak("highest H(q)", "q", *stage.hydrodynamic_function);
  if (!stage.name.empty()) fmt::print("\n");
}

}  // namespace

void analyze_command(const AnalyzeOptions& options) {
  const std::filesystem::path directory = options.directory;
  require_trajectory_in(directory);
  const TrajectoryReader trajectory(directory / kTrajectoryFile);
  const Config config =
      load_config(directory / kConfigFile, options.overrides, StartFile::kMayBeGone);
  const std::string path = options.output.value_or((directory / kAnalysisFile).string());
  const DerivedFile output(path, kAnalysisOpening);

  std::vector<StageAnalysis> stages;
  try {
    stages = analyze(trajectory, config, options);
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
  output.write(to_json(stages, trajectory.types()));
  for (const StageAnalysis& stage : stages) print_stage(stage);
  print_row("output", path);
}

}  // namespace perrin
