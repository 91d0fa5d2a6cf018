#include "app/assemble.hpp"

#include <fmt/core.h>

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
  if constexpr (kBuiltWithCuda) return gpu::survey();
  return {{}, "this build has no CUDA code"};
}

/// Why `card` cannot be used, or nothing.
std::string obstacle(const gpu::Survey& survey, int card) {
  if (!survey.why_none.empty()) return survey.why_none;
  if (card >= std::ssize(survey.cards)) {
    throw SettingError("compute.gpus", fmt::format("there is no GPU {}; the last is {}", card,
                                                   survey.cards.size() - 1));
  }
  const CardInfo& info = survey.cards[card];
  if (info.compute_capability >= kOldestCard) return {};
  return fmt::format("the {} is older than sm_{}", info.name, kOldestCard);
}

}  // namespace

Machine assemble_machine(const ComputeSettings& compute, CacheAccess cache, const Notify& notify) {
  if (compute.threads) cpu::set_threads(*compute.threads);
  if (cpu::threads() > cpu::available_cores()) {
    notify(fmt::format("{} threads on {} cores will be slow; lower compute.threads", cpu::threads(),
                       cpu::available_cores()));
  }
  Machine machine{cpu::make_device(), nullptr, open_rate_cache(cache)};
  if (compute.placement == Placement::kCpu) return machine;

  const std::string problem =
      compute.gpus.empty() ? "compute.gpus is empty" : obstacle(survey_cards(), compute.gpus[0]);
  if (problem.empty()) {
    if constexpr (kBuiltWithCuda) machine.accelerator = gpu::make_device(compute.gpus[0]);
  } else if (compute.placement) {
    throw SettingError("compute.placement",
                       fmt::format("this needs a GPU, but {}; use cpu or auto", problem));
  } else {
    notify(fmt::format("no GPU, since {}; using the CPU", problem));
  }
  return machine;
}

HardwareInfo describe_hardware() {
  gpu::Survey survey = survey_cards();
  return {cpu::threads(), cpu::instruction_set(), kBuiltWithCuda, survey.cards, survey.why_none};
}

}  // namespace perrin
