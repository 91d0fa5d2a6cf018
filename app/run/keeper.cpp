#include "app/run/keeper.hpp"

#include <utility>

#include "app/io/run_directory.hpp"

namespace perrin {

std::optional<SavedRun> open_saved_run(const std::filesystem::path& directory, Config& config) {
  if (!is_taken(directory / kCheckpointFile)) return std::nullopt;
  SavedRun run{DirectoryLock(directory), read_checkpoint(directory / kCheckpointFile)};
  Checkpoint& saved = run.checkpoint;
  reconcile(config, saved.settings, {saved.stage, saved.state.step, saved.stage_is_complete()});
  if (saved.state.step < stages_of(config)[saved.stage].run.steps)
    saved.summaries.resize(saved.stage);
  return run;
}

bool is_complete(const std::filesystem::path& directory, const Config& config,
                 const Checkpoint& checkpoint) {
  return checkpoint.summaries.size() == stages_of(config).size() &&
         is_taken(directory / kSummaryFile);
}

Keeper::Keeper(const std::filesystem::path& directory, std::optional<DirectoryLock> lock,
               const Config& config, std::span<const std::string> observables,
               Checkpoint& checkpoint, const Notify& notify)
    : directory_(directory),
      config_(config),
      lock_(lock ? std::move(*lock) : claim_run_directory(directory)) {
  checkpoint.marks = marks_that_hold(directory, checkpoint.marks, notify);
  std::filesystem::remove(directory / kSummaryFile);  // of a run that is now to be longer
  write(checkpoint);
  replace_text(directory / kConfigFile, to_yaml(config));
  recorder_.emplace(directory, config, checkpoint.start, observables, checkpoint.marks);
}

void Keeper::write(const Checkpoint& checkpoint) const {
  write_checkpoint(directory_ / kCheckpointFile, checkpoint, stages_of(config_)[checkpoint.stage]);
}

void Keeper::save(Checkpoint& checkpoint) {
  checkpoint.marks = recorder().flush();
  write(checkpoint);
}

void Keeper::finish(const Checkpoint& checkpoint) {
  recorder().finish();
  if (checkpoint.summaries.size() == stages_of(config_).size())
    replace_text(directory_ / kSummaryFile, summary_of_run(checkpoint.summaries));
}

}  // namespace perrin
