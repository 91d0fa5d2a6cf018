#include "app/io/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "app/formats.hpp"
#include "app/io/csv.hpp"
#include "app/io/journal.hpp"
#include "app/io/run_directory.hpp"
#include "app/io/trajectory_reader.hpp"

namespace perrin {
namespace {

constexpr std::size_t kQueueBytes = std::size_t{256} << 20;
constexpr std::size_t kMostQueuedFrames = 64;

int queue_capacity(const System& system) {
  const std::size_t frame_bytes = system.positions.size() * sizeof(Vec3d);
  return static_cast<int>(std::clamp<std::size_t>(kQueueBytes / frame_bytes, 1, kMostQueuedFrames));
}

[[noreturn]] void refuse_to_continue(const std::filesystem::path& path, std::string_view problem) {
  throw InputError(
      fmt::format("{} {}. Put back the run's own file, or move it away to have a new one begin at "
                  "the checkpoint.",
                  path.string(), problem));
}

void require_frames(const std::filesystem::path& path, const RecordMarks& marks) {
  complete_cut_write(path);
  std::optional<TrajectoryReader> trajectory;
  try {
    // Cutting and appending go through the index of the last frames, so find damage there first.
    trajectory.emplace(path).require_readable_from(marks.frames - 1);
  } catch (const InputError& error) {
    refuse_to_continue(path, fmt::format("cannot be continued ({})", error.what()));
  }
  if (trajectory->frames().size() < marks.frames ||
      trajectory->step(marks.frames - 1) != marks.last_frame) {
    refuse_to_continue(path, "lacks frames that the checkpoint knows of");
  }
}

void require_rows(const std::filesystem::path& path, const RecordMarks& marks) {
  std::string line(marks.last_line.size(), '\0');
  std::ifstream(path, std::ios::binary)
      .seekg(static_cast<std::streamoff>(marks.observables_bytes - line.size()))
      .read(line.data(), std::ssize(line));
  if (line != marks.last_line) refuse_to_continue(path, "has changed since the checkpoint");
}

}  // namespace

RecordMarks marks_that_hold(const std::filesystem::path& directory, RecordMarks marks,
                            const Notify& notify) {
  const auto holds = [&](std::string_view name, std::uint64_t mark, auto require) {
    if (mark == 0) return false;
    const std::filesystem::path path = directory / name;
    if (is_taken(path)) {
      require(path, marks);
      return true;
    }
    notify(fmt::format("warning: {} is gone, so a new one begins here", path.string()));
    return false;
  };
  if (!holds(kTrajectoryFile, marks.frames, require_frames)) marks.frames = 0;
  if (!holds(kObservablesFile, marks.observables_bytes, require_rows)) marks.observables_bytes = 0;
  return marks;
}

Recorder::Recorder(const std::filesystem::path& directory, const Config& config,
                   const System& system, std::span<const std::string> observables,
                   RecordMarks marks)
    : directory_(directory),
      marks_(std::move(marks)),
      observables_(directory / kObservablesFile, marks_.observables_bytes),
      writer_(queue_capacity(system)) {
  const auto has_frames = [](const Config& stage) { return stage.output.trajectory_every > 0; };
  if (std::ranges::any_of(stages_of(config), has_frames)) {
    std::vector<StageSpan> spans;
    spans.reserve(config.stages.size());
    for (const Config& stage : config.stages) {
      spans.push_back({stage.stage_name, stage.first_step, stage.run.steps});
    }
    const std::filesystem::path path = directory / kTrajectoryFile;
    if (marks_.frames > 0) {
      trajectory_.emplace(path, spans, marks_.frames);
    } else {
      std::filesystem::remove(path);
      trajectory_.emplace(path, system, spans, config.fluid.temperature.has_value());
    }
  }
  if (marks_.observables_bytes > 0) return;
  std::string header = "step,time,strain";
  for (const std::string& name : observables) header += "," + as_cell(name);
  add_line(header + ",format_version\n");
}

void Recorder::add_frame(const Config& stage, const Simulation& simulation) {
  const std::uint64_t step = stage.first_step + simulation.step();
  if (std::exchange(marks_.last_frame, step) == step) return;
  ++marks_.frames;
  TrajectoryFrame frame{step, stage.time_after(simulation.step()), simulation.box(),
                        simulation.positions()};
  writer_.submit([this, frame = std::move(frame)] { trajectory_->append(frame); });
}

void Recorder::add_row(const Config& stage, std::uint64_t step,
                       std::span<const double> observables) {
  const std::uint64_t in_run = stage.first_step + step;
  if (std::exchange(marks_.last_row, in_run) == in_run) return;
  // Fifteen digits print 3 * 0.1 as 0.3.
  add_line(fmt::format("{},{:.15g},{:.15g},{},{}\n", in_run, stage.time_after(step),
                       stage.strain_after(step), fmt::join(observables, ","), kObservablesFormat));
}

void Recorder::add_line(std::string line) {
  marks_.observables_bytes += line.size();
  marks_.last_line = line;
  writer_.submit([this, line = std::move(line)] { observables_.write(line); });
}

const RecordMarks& Recorder::flush() {
  writer_.drain();
  force_to_disk(directory_ / kObservablesFile);
  if (trajectory_) force_to_disk(directory_ / kTrajectoryFile);
  return marks_;
}

void Recorder::finish() {
  writer_.finish();
  if (trajectory_) trajectory_->close();
}

}  // namespace perrin
