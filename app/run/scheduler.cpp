#include "app/run/scheduler.hpp"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <vector>

namespace perrin {
namespace {

class Dispatcher {
 public:
  Dispatcher(std::span<const Demand> demands, const Resources& resources,
             const std::function<void(std::size_t, int)>& perform)
      : demands_(demands),
        perform_(perform),
        order_(longest_first(demands)),
        free_cores_(resources.cores),
        free_places_(resources.most_at_once),
        free_percent_(std::max(1, resources.cards), 100) {}

  void work_off() {
    launch_what_fits();
    group_.wait();
  }

 private:
  /// No run overtakes a longer one, which might otherwise never find room.
  void launch_what_fits() {
    const std::scoped_lock lock(mutex_);
    for (; next_ < order_.size(); ++next_) {
      const std::size_t index = order_[next_];
      const Demand& demand = demands_[index];
      const auto emptiest = std::ranges::max_element(free_percent_);
      if (free_places_ == 0 || free_cores_ < demand.threads || *emptiest < demand.card_percent)
        return;
      const auto card = static_cast<int>(emptiest - free_percent_.begin());
      book(demand, card, 1);
      group_.run([this, index, card] { run(index, card); });
    }
  }

  void run(std::size_t index, int card) {
    // In an arena of its own, a run's analysis keeps to its cores and takes on no other run.
    tbb::task_arena(std::min(demands_[index].threads, tbb::this_task_arena::max_concurrency()))
        .execute([&] { perform_(index, card); });
    {
      const std::scoped_lock lock(mutex_);
      book(demands_[index], card, -1);
    }
    launch_what_fits();
  }

  void book(const Demand& demand, int card, int count) {
    free_places_ -= count;
    free_cores_ -= count * demand.threads;
    free_percent_[card] -= count * demand.card_percent;
  }

  std::span<const Demand> demands_;
  const std::function<void(std::size_t, int)>& perform_;
  std::vector<std::size_t> order_;
  std::mutex mutex_;
  std::size_t next_ = 0;
  int free_cores_;
  int free_places_;
  std::vector<int> free_percent_;  ///< by card
  tbb::task_group group_;
};

}  // namespace

double expected_work(const Config& config, double particles) {
  constexpr double kStepsToStart = 200;
  constexpr double kOverheadInParticles = 100;
  const Box* box = std::get_if<Box>(&config.box);
  const auto step = [&](const HydrodynamicSettings& fluid) {
    if (fluid.model == HydrodynamicModel::kNone) return 0.2 * particles;
    if (fluid.sampler == Sampler::kCholesky) return particles * particles / 2;
    return box != nullptr && box->is_open() ? particles * particles / 25 : particles;
  };
  double work = kStepsToStart * particles;
  for (const Config& stage : stages_of(config)) {
    work +=
        static_cast<double>(stage.run.steps) * (step(stage.hydrodynamics) + kOverheadInParticles);
  }
  return work;
}

std::vector<std::size_t> longest_first(std::span<const Demand> demands) {
  std::vector<std::size_t> order(demands.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::ranges::greater{},
                           [&](std::size_t i) { return demands[i].work; });
  return order;
}

void schedule(std::span<const Demand> demands, const Resources& resources,
              const std::function<void(std::size_t, int)>& perform) {
  tbb::task_arena(std::min(resources.cores, tbb::this_task_arena::max_concurrency())).execute([&] {
    Dispatcher(demands, resources, perform).work_off();
  });
}

}  // namespace perrin
