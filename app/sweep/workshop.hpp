#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "app/run/scheduler.hpp"
#include "app/sweep/plan.hpp"

namespace perrin::sweep {

struct RunWatch {
  Notify notify;
  std::function<void(double share)> on_progress;
  std::function<bool()> should_stop;
};

/// This machine's cores and cards, as far as the configuration allows them, shared among runs.
class Workshop {
 public:
  /// Without cards it can only check the points' start states.
  enum class Cards { kOpened, kLeftAlone };

  /// Throws InputError if the machine is not what the runs need.
  Workshop(const Plan& plan, std::span<const Task> tasks, std::optional<int> at_once, Cards cards,
           const Notify& notify);

  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] const std::vector<Demand>& demands() const { return demands_; }

  /// Sets up one run of each point, and throws the InputError of the first that is refused.
  /// Returns the warnings.
  [[nodiscard]] std::vector<std::string> check() const;

  /// Starts or resumes one of the tasks. Returns false if it was stopped.
  [[nodiscard]] bool run(std::size_t index, int card, const RunWatch& watch) const;

 private:
  void open_cards(const Notify& notify);
  [[nodiscard]] Config config_on(std::size_t index, int card) const;

  const Plan& plan_;
  std::span<const Task> tasks_;
  Cards use_;
  std::vector<int> cards_;
  Resources resources_;
  std::vector<Demand> demands_;
  std::shared_ptr<RateBook> rates_;
};

}  // namespace perrin::sweep
