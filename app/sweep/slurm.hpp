#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/run/scheduler.hpp"
#include "app/sweep/plan.hpp"

namespace perrin::sweep {

/// The state of each run that is in Slurm's queue, by the run's name. Empty where there is no
/// Slurm.
std::map<std::string, std::string> slurm_queue(const std::filesystem::path& directory);

/// Hands runs to Slurm, each as a task of a job array that calls `perrin run --resume`.
class Submission {
 public:
  /// Throws InputError if Slurm would refuse such jobs. Writes nothing.
  Submission(const Plan& plan, const SweepFile& file);

  /// Submits the longest first, and then a job that collects the results. The directory must be
  /// locked.
  void submit(std::span<const Task> tasks, std::span<const Demand> demands,
              const Notify& notify) const;

 private:
  void freeze_config(Task task) const;
  [[nodiscard]] std::string submit_array(std::span<const Task> tasks) const;
  [[nodiscard]] std::vector<std::string> sbatch(const std::string& name, bool for_runs) const;

  const Plan& plan_;
  const SweepFile& file_;
  int gpus_;
  std::size_t largest_array_;
};

}  // namespace perrin::sweep
