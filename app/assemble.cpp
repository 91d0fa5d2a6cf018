#include "app/assemble.hpp"

#include <fmt/core.h>

#include "core/balance/built_in_rates.hpp"
#include "cpu/device.hpp"
#include "gpu/device.hpp"

namespace perrin {
namespace {

#ifdef PERRIN_HAS_CUDA
constexpr bool kBuiltWithCuda = true;
#else
constexpr bool kBuiltWithCuda = false;
#endif

constexpr int kOldestCard = 75;

gpu::Survey survey_cards() {
  if constexpr (kBuiltWithCuda) {
    static const gpu::Survey kSurvey = gpu::survey();
    return kSurvey;
  }
  return {{}, "this build has no CUDA code"};
}

/// Why `cards` cannot be used, or nothing.
std::string obstacle(const std::vector<int>& cards) {
  if (cards.empty()) return "compute.gpus is empty";
  const gpu::Survey survey = survey_cards();
  if (!survey.why_none.empty()) return survey.why_none;
  for (const int card : cards) {
    if (card >= std::ssize(survey.cards)) {
      throw SettingError("compute.gpus", fmt::format("there is no GPU {}; the last is {}", card,
                                                     survey.cards.size() - 1));
    }
    if (const CardInfo& info = survey.cards[card]; info.compute_capability < kOldestCard) {
      return fmt::format("the {} is older than sm_{}", info.name, kOldestCard);
    }
  }
  return {};
}

}  // namespace

Machine assemble_machine(const ComputeSettings& compute, CacheAccess cache, const Notify& notify) {
  if (compute.threads) cpu::set_threads(*compute.threads);
  if (cpu::threads() > cpu::available_cores()) {
    notify(fmt::format("{} threads on {} cores will be slow; lower compute.threads", cpu::threads(),
                       cpu::available_cores()));
  }
  Machine machine{cpu::make_device(), nullptr, nullptr};
  machine.rates = compute.reproducible
                      ? std::make_shared<BuiltInRates>(*machine.host, cpu::threads())
                      : open_rate_cache(cache);
  if (compute.placement == Placement::kCpu) return machine;

  const std::string problem = obstacle(compute.gpus);
  if (problem.empty()) {
    if constexpr (kBuiltWithCuda) {
      const auto devices = gpu::make_devices(compute.gpus, compute.reproducible);
      machine.accelerator = devices.front();
      machine.further_accelerators.assign(devices.begin() + 1, devices.end());
      machine.gpu_joules = [cards = compute.gpus] { return gpu::joules_drawn(cards); };
    }
  } else if (compute.placement) {
    throw SettingError("compute.placement",
                       fmt::format("this needs a GPU, but {}; use cpu or auto", problem));
  } else {
    notify(fmt::format("no GPU, since {}; using the CPU", problem));
  }
  return machine;
}

Machine machine_among_others(const ComputeSettings& compute, std::shared_ptr<RateBook> rates) {
  Machine machine = assemble_machine(compute, CacheAccess::kReadOnly, [](const std::string&) {});
  if (!compute.reproducible) machine.rates = std::move(rates);
  return machine;
}

HardwareInfo describe_hardware() {
  gpu::Survey survey = survey_cards();
  return {cpu::threads(), cpu::instruction_set(), kBuiltWithCuda, survey.cards, survey.why_none};
}

}  // namespace perrin
