#include "app/sweep/workshop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "app/assemble.hpp"
#include "app/run/driver.hpp"
#include "app/start/initial_system.hpp"
#include "app/sweep/shares.hpp"
#include "core/device/device.hpp"
#include "cpu/device.hpp"

namespace perrin::sweep {
namespace {

Machine machine_for(const Config& config, const std::shared_ptr<RateBook>& rates) try {
  return machine_among_others(machine_settings(config), rates);
} catch (const SettingError& error) {
  throw config.origins.locate(error);
}

/// After some faults a card serves no run of this process again, so the watchdog must start
/// another.
void require_working_card(const Machine& machine) {
  try {
    if (machine.accelerator) machine.accelerator->synchronize();
  } catch (const std::exception&) {
    std::abort();
  }
}

}  // namespace

Workshop::Workshop(const Plan& plan, std::span<const Task> tasks, std::optional<int> at_once,
                   Cards cards, const Notify& notify)
    : plan_(plan), tasks_(tasks), use_(cards), rates_(open_rate_cache(CacheAccess::kReadOnly)) {
  int wanted = 1;
  for (const Task& task : tasks)
    wanted = std::max(wanted, plan.config_of(task.point).compute.threads.value_or(cpu::threads()));
  resources_.cores = std::min(wanted, cpu::available_cores());
  if (at_once || plan.manifest().is_timed()) resources_.most_at_once = at_once.value_or(1);
  if (cards == Cards::kOpened) {
    require_timed_threads(plan, cpu::available_cores(), "this machine's cores");
    open_cards(notify);
  }
  demands_ = share_out(plan, tasks, resources_);
}

void Workshop::open_cards(const Notify& notify) {
  for (const Task& task : tasks_) {
    const Config& config = plan_.config_of(task.point);
    ComputeSettings compute = machine_settings(config);
    if (compute.placement == Placement::kCpu) continue;
    compute.threads = resources_.cores;
    try {
      if (assemble_machine(compute, CacheAccess::kReadOnly, notify).accelerator)
        cards_ = compute.gpus;
    } catch (const SettingError& error) {
      throw plan_.at_point(task.point, config.origins.locate(error));
    }
    break;
  }
  resources_.cards = static_cast<int>(cards_.size());
}

Config Workshop::config_on(std::size_t index, int card) const {
  Config config = plan_.config_of(tasks_[index]);
  change_throughout(config, [&](Config& each) {
    each.compute.threads = demands_[index].threads;
    if (!cards_.empty() && !plan_.manifest().is_timed()) each.compute.gpus = {cards_[card]};
  });
  return config;
}

std::vector<std::string> Workshop::check() const {
  std::vector<std::size_t> firsts;
  std::vector<Demand> demands;
  for (std::size_t i = 0; i < tasks_.size(); ++i) {
    if (i > 0 && tasks_[i].point == tasks_[i - 1].point) continue;
    firsts.push_back(i);
    demands.push_back(demands_[i]);
  }
  std::vector<std::vector<std::string>> notes(firsts.size());
  schedule(demands, resources_, [&](std::size_t i, int card) {
    const std::size_t point = tasks_[firsts[i]].point;
    const Config config = config_on(firsts[i], card);
    const Notify notify = [&](const std::string& note) {
      if (note.starts_with("warning"))
        notes[i].push_back(fmt::format("{} (at {})", note,
                                       plan_.manifest().label(plan_.manifest().points[point])));
    };
    try {
      cpu::set_threads(demands[i].threads);
      for (const std::string& note : config.notes) notify(note);
      const System start = make_initial_system(config, notify);
      if (use_ == Cards::kOpened)
        try_stages(stages_of(config), machine_for(config, rates_), start, notify);
    } catch (const InputError& error) {
      throw plan_.at_point(point, error);
    } catch (const std::exception&) {
      return;  // it will fail in its turn, and hold up no other
    }
  });
  std::vector<std::string> warnings;
  for (const auto& of_point : notes)
    warnings.insert(warnings.end(), of_point.begin(), of_point.end());
  return warnings;
}

bool Workshop::run(std::size_t index, int card, const RunWatch& watch) const {
  Config config = plan_.inputs().with_copies(config_on(index, card), plan_.directory());
  const std::filesystem::path directory = config.output.directory;
  std::optional<SavedRun> saved = open_saved_run(directory, config);
  const Machine machine = machine_for(config, rates_);
  RunControl control;
  control.directory = directory;
  control.notify = watch.notify;
  control.should_stop = watch.should_stop;
  report_share(control, config, watch.on_progress);
  try {
    return (saved ? Driver(config, machine, control, std::move(*saved)).run()
                  : run_simulation(config, machine, make_initial_system(config, watch.notify),
                                   control))
        .complete;
  } catch (const std::exception&) {
    require_working_card(machine);
    throw;
  }
}

}  // namespace perrin::sweep
