#include "app/sweep/shares.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "app/start/initial_system.hpp"

namespace perrin::sweep {
namespace {

/// Side by side on one thread each, runs lose least. These bound that: for the host's memory, and
/// where more threads no longer help.
constexpr double kMostParticlesPerThread = 50000;
constexpr double kFewestParticlesPerThread = 250;
/// These keep a card busy.
constexpr double kParticlesPerCard = 200000;

class ParticleCounter {
 public:
  double count(const Config& config) {
    if (!config.particles.file) return config.particles.count();
    double& known = in_files_[{*config.particles.file, config.particles.frame}];
    if (known == 0)
      known = static_cast<double>(
          make_initial_system(config, [](const std::string&) {}).positions.size());
    return known;
  }

 private:
  std::map<std::pair<std::filesystem::path, std::int64_t>, double> in_files_;
};

}  // namespace

std::vector<Demand> share_out(const Plan& plan, std::span<const Task> tasks,
                              const Resources& resources) {
  ParticleCounter counter;
  std::vector<double> particles;
  std::vector<Demand> demands;
  double all_work = 0;
  for (const Task& task : tasks) {
    try {
      particles.push_back(counter.count(plan.config_of(task.point)));
    } catch (const InputError& error) {
      throw plan.at_point(task.point, error);
    }
    demands.push_back({expected_work(plan.config_of(task.point), particles.back())});
    all_work += demands.back().work;
  }

  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const ComputeSettings compute = machine_settings(plan.config_of(tasks[i].point));
    Demand& demand = demands[i];
    double share = std::max(demand.work / all_work, 1.0 / resources.most_at_once);
    if (resources.cards > 0 && compute.placement != Placement::kCpu) {
      const double of_card = std::min(1.0, particles[i] / kParticlesPerCard);
      demand.card_percent = static_cast<int>(100 * of_card);
      share = std::max(share, of_card / resources.cards);
    }
    double threads = std::ceil(particles[i] / kMostParticlesPerThread);
    // The bits of a reproducible run depend on its threads, and so those must not on the other
    // runs.
    if (!compute.reproducible)
      threads = std::max(threads, std::min(share * resources.cores + 1e-6,
                                           particles[i] / kFewestParticlesPerThread));
    if (plan.manifest().is_timed()) threads = compute.threads.value_or(resources.cores);
    demand.threads = static_cast<int>(std::clamp<double>(threads, 1, resources.cores));
  }
  return demands;
}

void require_timed_threads(const Plan& plan, int cores, std::string_view what_they_are) {
  if (!plan.manifest().is_timed()) return;
  for (std::size_t point = 0; point < plan.manifest().points.size(); ++point) {
    const Config& config = plan.config_of(point);
    if (config.compute.threads.value_or(1) <= cores) continue;
    throw config.origins.locate(
        {"compute.threads", fmt::format("{} threads cannot be timed on {}, which are {}",
                                        *config.compute.threads, what_they_are, cores)});
  }
}

}  // namespace perrin::sweep
