#include <fmt/core.h>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/tables.hpp"
#include "app/version.hpp"

namespace perrin {

void info_command() {
  const HardwareInfo hardware = describe_hardware();
  print_row("version", version());
  print_row("threads", std::to_string(hardware.threads));
  print_row("SIMD", hardware.simd);
  print_row("built with CUDA", hardware.built_with_cuda ? "yes" : "no");
  for (std::size_t index = 0; index < hardware.cards.size(); ++index) {
    const CardInfo& card = hardware.cards[index];
    print_row(fmt::format("GPU {}", index),
              fmt::format("{}, sm_{}, {:.1f} GiB", card.name, card.compute_capability,
                          static_cast<double>(card.memory_bytes) / (1 << 30)));
  }
  const bool has_card = hardware.why_no_card.empty();
  if (!has_card) print_row("GPU", "none usable: " + hardware.why_no_card);
  print_row("placements", has_card ? "cpu, hybrid, gpu" : "cpu");
}

}  // namespace perrin
