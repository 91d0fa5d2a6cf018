#include "app/io/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/io/run_directory.hpp"

namespace perrin {
namespace {

constexpr std::uint64_t kRowsWithoutTrajectory = 100;
constexpr std::size_t kQueueBytes = std::size_t{256} << 20;
constexpr std::size_t kMostQueuedFrames = 64;

std::uint64_t steps_between_records(const Config& config) {
  if (config.output.trajectory_every > 0) return config.output.trajectory_every;
  return std::max<std::uint64_t>(1, config.run.steps / kRowsWithoutTrajectory);
}

int queue_capacity(const System& system) {
  const std::size_t frame_bytes = system.positions.size() * sizeof(Vec3d);
  return static_cast<int>(std::clamp<std::size_t>(kQueueBytes / frame_bytes, 1, kMostQueuedFrames));
}

}  // namespace

Recorder::Recorder(const Config& config, const System& system)
    : dt_(config.run.dt),
      every_(steps_between_records(config)),
      observables_(config.output.directory / kObservablesFile),
      writer_(queue_capacity(system)) {
  observables_.write("step,time,potential_energy\n");
  if (config.output.trajectory_every > 0) {
    trajectory_.emplace(config.output.directory / kTrajectoryFile, system);
  }
}

std::uint64_t Recorder::next_stop(std::uint64_t step) const { return (step / every_ + 1) * every_; }

void Recorder::observe(Simulation& simulation) {
  writer_.rethrow_failure();
  const std::uint64_t step = simulation.step();
  if (step % every_ != 0) return;
  writer_.submit([this, step, energy = simulation.potential_energy(),
                  positions = trajectory_ ? simulation.positions() : std::vector<Vec3d>{}] {
    const double time = static_cast<double>(step) * dt_;
    if (trajectory_) trajectory_->append(step, time, positions);
    // Fifteen digits print 3 * 0.1 as 0.3.
    observables_.write(fmt::format("{},{:.15g},{}\n", step, time, energy));
  });
}

void Recorder::finish() {
  writer_.finish();
  if (trajectory_) trajectory_->close();
}

}  // namespace perrin
