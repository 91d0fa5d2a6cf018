#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "app/io/checkpoint.hpp"
#include "app/io/directory_lock.hpp"

namespace perrin {

/// A run that can go on, in a directory that this process has to itself.
struct SavedRun {
  DirectoryLock lock;
  Checkpoint checkpoint;
};

/// Empty if `directory` has no checkpoint. Otherwise it reconciles `config` with that run's. It
/// changes no file, and throws InputError if the run cannot go on.
std::optional<SavedRun> open_saved_run(const std::filesystem::path& directory, Config& config);

/// Whether nothing is left to do or to write.
bool is_complete(const std::filesystem::path& directory, const Config& config,
                 const Checkpoint& checkpoint);

/// Keeps a run's directory such that the run can go on, whenever its process dies. The checkpoint
/// is the first file there, and never speaks of more than is on the disk.
class Keeper {
 public:
  /// Without a lock it claims the directory for a new run, or throws InputError.
  Keeper(const std::filesystem::path& directory, std::optional<DirectoryLock> lock,
         const Config& config, std::span<const std::string> observables, Checkpoint& checkpoint,
         const Notify& notify);

  [[nodiscard]] Recorder& recorder() { return recorder_.value(); }

  /// Fills in its marks, and writes it.
  void save(Checkpoint& checkpoint);
  /// Closes the files, and writes the summary if the run is complete.
  void finish(const Checkpoint& checkpoint);

 private:
  void write(const Checkpoint& checkpoint) const;

  std::filesystem::path directory_;
  const Config& config_;
  DirectoryLock lock_;
  std::optional<Recorder> recorder_;
};

}  // namespace perrin
