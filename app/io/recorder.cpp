#include "app/io/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "app/io/run_directory.hpp"

namespace perrin {
namespace {

constexpr std::uint64_t kRowsWithoutTrajectory = 100;
constexpr std::size_t kQueueBytes = std::size_t{256} << 20;
constexpr std::size_t kMostQueuedFrames = 64;

int queue_capacity(const System& system) {
  const std::size_t frame_bytes = system.positions.size() * sizeof(Vec3d);
  return static_cast<int>(std::clamp<std::size_t>(kQueueBytes / frame_bytes, 1, kMostQueuedFrames));
}

}  // namespace

std::uint64_t steps_between_records(const Config& stage) {
  if (stage.output.trajectory_every > 0) return stage.output.trajectory_every;
  return std::max<std::uint64_t>(1, stage.run.steps / kRowsWithoutTrajectory);
}

Recorder::Recorder(const std::filesystem::path& directory, const Config& config,
                   const System& system)
    : observables_(directory / kObservablesFile), writer_(queue_capacity(system)) {
  observables_.write("step,time,potential_energy\n");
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

void Recorder::observe(const Config& stage, Simulation& simulation) {
  writer_.rethrow_failure();
  if (simulation.step() % steps_between_records(stage) != 0) return;
  const std::uint64_t step = stage.first_step + simulation.step();
  const double time = stage.start_time + static_cast<double>(simulation.step()) * stage.run.dt;
  std::vector<Vec3d> frame;
  if (stage.output.trajectory_every > 0 && std::exchange(last_frame_, step) != step) {
    frame = simulation.positions();
  }
  std::string row;
  if (std::exchange(last_row_, step) != step) {
    // Fifteen digits print 3 * 0.1 as 0.3.
    row = fmt::format("{},{:.15g},{}\n", step, time, simulation.potential_energy());
  }
  writer_.submit([this, step, time, frame = std::move(frame), row = std::move(row)] {
    if (!frame.empty()) trajectory_->append(step, time, frame);
    if (!row.empty()) observables_.write(row);
  });
}

void Recorder::finish() {
  writer_.finish();
  if (trajectory_) trajectory_->close();
}

}  // namespace perrin
