#include "app/sweep/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "app/sweep/results.hpp"
#include "app/sweep/shares.hpp"
#include "app/sweep/subprocess.hpp"

namespace perrin::sweep {
namespace {

namespace fs = std::filesystem;

// Each array has a name of its own, and under that name a list of its runs in this folder.
constexpr std::string_view kSlurmFolder = "slurm";

// The scripts hold no text of the user's. They start in the sweep's directory.
constexpr std::string_view kRunScript = R"sh(#!/bin/bash
# One run of a sweep. The arguments are the program and the array's list of runs.
run=$(sed -n "$((SLURM_ARRAY_TASK_ID + 1))p" "$2")
rm -f "$run.failed"
"$1" run "$run.yaml" -o "$run" --resume >>"$run.log" 2>&1 &
child=$!
# USR1 warns of the time limit. On TERM, Slurm stops the run too, and it needs time to save.
trap 'out_of_time=yes; kill $child' USR1
trap 'kill $child' TERM
while kill -0 $child 2>/dev/null; do wait $child; done
wait $child
status=$?

case $status/${out_of_time-} in
0/*) ;;
3/* | 143/yes) exec scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" ;;
143/) ;;
1/* | 2/*) tail -n 1 "$run.log" | sed 's/^perrin: error: //' >"$run.failed" ;;
*) echo "it ended with status $status; see $run.log" >"$run.failed" ;;
esac
exit $status
)sh";

constexpr std::string_view kCollectScript = R"sh(#!/bin/sh
exec "$1" collect .
)sh";

/// On one line.
std::string complaint(const Reply& reply) {
  std::istringstream errors(reply.errors);
  std::string all;
  for (std::string line; std::getline(errors, line);) all += (all.empty() ? "" : "; ") + line;
  return all;
}

template <class Error>
std::string ask_slurm(const std::vector<std::string>& command) {
  const std::optional<Reply> reply = call(command);
  if (!reply)
    throw InputError(fmt::format("--slurm needs {}, which is not on the PATH", command[0]));
  if (!reply->succeeded) throw Error(fmt::format("{} failed: {}", command[0], complaint(*reply)));
  return reply->output;
}

std::size_t largest_array() {
  const std::string config = ask_slurm<std::runtime_error>({"scontrol", "show", "config"});
  std::size_t largest = 1001;
  for (const std::string_view key : {"MaxArraySize", "max_array_tasks"}) {
    const std::size_t place = config.find(key);
    if (place == std::string::npos) continue;
    const std::size_t limit = std::stoul(config.substr(config.find('=', place) + 1));
    largest = key == "MaxArraySize" ? limit : std::min(largest, limit);
  }
  if (largest == 0) throw InputError("this cluster has turned job arrays off (MaxArraySize is 0)");
  return largest;
}

int gpus_for(const Plan& plan, const SlurmSettings& slurm) {
  for (std::size_t point = 0; point < plan.manifest().points.size(); ++point) {
    const Config& config = plan.config_of(point);
    if (machine_settings(config).placement.value_or(Placement::kCpu) == Placement::kCpu) continue;
    if (slurm.gpus != 0) return slurm.gpus.value_or(1);
    throw config.origins.locate({"compute.placement", "this needs a GPU, but slurm.gpus is 0"});
  }
  return slurm.gpus.value_or(slurm.gpu_type.empty() ? 0 : 1);
}

std::string own_program() { return fs::read_symlink("/proc/self/exe"); }

/// sbatch --parsable prints "ID" or "ID;CLUSTER".
std::string job_id(const std::string& reply) { return reply.substr(0, reply.find_first_of(";\n")); }

}  // namespace

std::map<std::string, std::string> slurm_queue(const fs::path& directory) {
  std::map<std::string, std::vector<std::string>> arrays;
  std::string names;
  std::error_code no_folder;
  for (const fs::path& list : fs::directory_iterator(directory / kSlurmFolder, no_folder)) {
    if (list.extension() != ".runs") continue;
    names += list.stem().string() + ",";
    std::ifstream stream(list);
    for (std::string run; std::getline(stream, run);) arrays[list.stem()].push_back(run);
  }
  if (names.empty()) return {};
  names.pop_back();
  const auto reply =
      call({"squeue", "--all", "--array", "--noheader", "--name=" + names, "--format=%j %K %T"});
  if (!reply) return {};
  if (!reply->succeeded) {
    throw std::runtime_error(
        fmt::format("squeue failed: {}. If no job of the sweep is left, remove {}",
                    complaint(*reply), (directory / kSlurmFolder).string()));
  }

  std::map<std::string, std::string> queue;
  std::istringstream rows(reply->output);
  std::string name;
  std::string state;
  for (std::size_t index = 0; rows >> name >> index >> state;) {
    if (index < arrays[name].size()) queue[arrays[name][index]] = state;
  }
  return queue;
}

Submission::Submission(const Plan& plan, const SweepFile& file)
    : plan_(plan), file_(file), gpus_(gpus_for(plan, file.slurm)), largest_array_(largest_array()) {
  require_timed_threads(plan, file.slurm.cpus, "slurm.cpus");
  std::vector<std::string> trial = sbatch("perrin", true);
  trial.insert(trial.end(), {"--test-only", "--wrap=true"});
  ask_slurm<InputError>(trial);
}

std::vector<std::string> Submission::sbatch(const std::string& name, bool for_runs) const {
  const SlurmSettings& slurm = file_.slurm;
  std::vector<std::string> command{"sbatch"};
  for (const std::string& option : slurm.options) {
    // Collecting needs next to nothing, and should not wait for a whole node.
    if (for_runs || !(option.starts_with("--exclusive") || option.starts_with("--mem")))
      command.push_back(option);
  }
  command.insert(command.end(), {"--parsable", "--job-name=" + name,
                                 "--chdir=" + fs::absolute(plan_.directory()).string(),
                                 fmt::format("--output={}/{}.log", kSlurmFolder, name),
                                 "--open-mode=append", "--nodes=1", "--ntasks=1"});
  if (!for_runs) return command;
  // Slurm sends the signal up to a minute before it was asked to.
  command.insert(command.end(), {fmt::format("--cpus-per-task={}", slurm.cpus), "--requeue",
                                 "--signal=B:USR1@20"});
  if (gpus_ > 0)
    command.push_back(
        fmt::format("--gres=gpu:{}{}{}", slurm.gpu_type, slurm.gpu_type.empty() ? "" : ":", gpus_));
  return command;
}

/// So that the sweep's files may be edited while its jobs wait.
void Submission::freeze_config(Task task) const {
  Config config = plan_.inputs().with_copies(plan_.config_of(task), plan_.directory());
  const int cpus = file_.slurm.cpus;
  change_throughout(config, [&](Config& each) {
    ComputeSettings& compute = each.compute;
    const bool keeps_own = plan_.manifest().is_timed();
    compute.threads = keeps_own ? compute.threads.value_or(cpus) : cpus;
    if (gpus_ == 0) {
      compute.placement = Placement::kCpu;
    } else if (!keeps_own) {
      compute.gpus.resize(gpus_);
      std::iota(compute.gpus.begin(), compute.gpus.end(), 0);
    }
  });
  const fs::path run = config.output.directory;
  create_output_directory(run.parent_path());
  fs::remove(run.string() + kFailureSuffix);
  replace_text(run.string() + ".yaml", to_yaml(config));
}

std::string Submission::submit_array(std::span<const Task> tasks) const {
  std::string runs;
  for (const Task& task : tasks) {
    freeze_config(task);
    runs += plan_.name_of(task) + "\n";
  }
  const std::string name = fmt::format("perrin-{:08x}", std::random_device()());
  const fs::path list = fs::path(kSlurmFolder) / (name + ".runs");
  replace_text(plan_.directory() / list, runs);
  std::vector<std::string> command = sbatch(name, true);
  command.insert(command.end(),
                 {fmt::format("--array=0-{}{}", tasks.size() - 1,
                              file_.at_once ? fmt::format("%{}", *file_.at_once) : ""),
                  fs::absolute(plan_.directory() / kSlurmFolder / "run.sh"), own_program(), list});
  return job_id(ask_slurm<std::runtime_error>(command));
}

void Submission::submit(std::span<const Task> tasks, std::span<const Demand> demands,
                        const Notify& notify) const {
  const fs::path folder = fs::absolute(plan_.directory() / kSlurmFolder);
  create_output_directory(folder);
  replace_text(folder / "run.sh", kRunScript);
  replace_text(folder / "collect.sh", kCollectScript);
  std::vector<Task> ordered;
  for (const std::size_t index : longest_first(demands)) ordered.push_back(tasks[index]);

  std::string arrays;
  for (std::size_t first = 0; first < ordered.size(); first += largest_array_) {
    const auto part =
        std::span(ordered).subspan(first, std::min(largest_array_, ordered.size() - first));
    const std::string id = submit_array(part);
    notify(fmt::format("submitted job {}, an array of {}", id, part.size()));
    arrays += ":" + id;
  }
  std::vector<std::string> command = sbatch("perrin-collect", false);
  command.insert(command.end(),
                 {"--dependency=afterany" + arrays, folder / "collect.sh", own_program()});
  try {
    notify(fmt::format("submitted job {}, which then collects the results",
                       job_id(ask_slurm<std::runtime_error>(command))));
  } catch (const std::runtime_error& refusal) {
    notify(fmt::format("warning: no job will collect the results, so run `perrin collect`. {}",
                       refusal.what()));
  }
}

}  // namespace perrin::sweep
