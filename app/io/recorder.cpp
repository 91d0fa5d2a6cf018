#include "app/io/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

#include "app/io/run_directory.hpp"

namespace perrin {
namespace {

constexpr std::size_t kQueueBytes = std::size_t{256} << 20;
constexpr std::size_t kMostQueuedFrames = 64;

int queue_capacity(const System& system) {
  const std::size_t frame_bytes = system.positions.size() * sizeof(Vec3d);
  return static_cast<int>(std::clamp<std::size_t>(kQueueBytes / frame_bytes, 1, kMostQueuedFrames));
}

/// Names come from the user, but each starts with a word of ours, so none is taken for a formula.
std::string as_cell(std::string_view name) {
  if (name.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(name);
  std::ostringstream cell;
  cell << std::quoted(name, '"', '"');
  return cell.str();
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& directory, const Config& config,
                   const System& system, std::span<const std::string> observables)
    : observables_(directory / kObservablesFile), writer_(queue_capacity(system)) {
  std::string header = "step,time,strain";
  for (const std::string& name : observables) header += "," + as_cell(name);
  observables_.write(header + "\n");
  const auto has_frames = [](const Config& stage) { return stage.output.trajectory_every > 0; };
  if (std::ranges::none_of(stages_of(config), has_frames)) return;
  std::vector<StageSpan> spans;
  spans.reserve(config.stages.size());
  for (const Config& stage : config.stages) {
    spans.push_back({stage.stage_name, stage.first_step, stage.run.steps});
  }
  trajectory_.emplace(directory / kTrajectoryFile, system, spans,
                      config.fluid.temperature.has_value());
}

void Recorder::add_frame(const Config& stage, const Simulation& simulation) {
  const std::uint64_t step = stage.first_step + simulation.step();
  if (std::exchange(last_frame_, step) == step) return;
  writer_.submit(
      [this, step, time = stage.time_after(simulation.step()), box = simulation.box(),
       positions = simulation.positions()] { trajectory_->append(step, time, box, positions); });
}

void Recorder::add_row(const Config& stage, std::uint64_t step,
                       std::span<const double> observables) {
  const std::uint64_t in_run = stage.first_step + step;
  if (std::exchange(last_row_, in_run) == in_run) return;
  // Fifteen digits print 3 * 0.1 as 0.3.
  std::string row = fmt::format("{},{:.15g},{:.15g},{}\n", in_run, stage.time_after(step),
                                stage.strain_after(step), fmt::join(observables, ","));
  writer_.submit([this, row = std::move(row)] { observables_.write(row); });
}

void Recorder::finish() {
  writer_.finish();
  if (trajectory_) trajectory_->close();
}

}  // namespace perrin
