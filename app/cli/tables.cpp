#include "app/cli/tables.hpp"

#include <fmt/core.h>

#include <array>
#include <string>

#include "app/config/choices.hpp"

namespace perrin {
namespace {

void print_plan(std::string_view label, const PlanReport& report) {
  print_row(label, describe(report.plan));
  if (report.times) {
    print_row("", fmt::format("near {:.3f} ms, wave {:.3f} ms, wall {:.3f} ms",
                              report.times->near_ms, report.times->wave_ms, report.times->wall_ms));
  }
}

void print_scan(std::string_view phase, const std::vector<ScanPoint>& points) {
  if (points.empty()) return;
  fmt::print("\n{:<52}{:>9}{:>9}{:>9}{:>9}{:>10}{:>7}\n", fmt::format("{} plan", phase), "near ms",
             "wave ms", "wall ms", "setup ms", "error", "MiB");
  for (const ScanPoint& point : points) {
    fmt::print("{:<55}{:>6.3g}{:>9.3g}{:>9.3g}{:>9.3g}{:>10.2e}{:>7.0f}\n", describe(point.plan),
               point.times.near_ms, point.times.wave_ms, point.times.wall_ms, point.times.setup_ms,
               point.error, point.bytes / (1 << 20));
  }
}

std::string with_error(const DiffusionCoefficient& coefficient) {
  std::string text = fmt::format("{:#.5g}", coefficient.value);
  if (coefficient.error) text += fmt::format(" +/- {:.2g}", *coefficient.error);
  return text;
}

void print_diffusion(const Diffusion& diffusion, bool has_hydrodynamics) {
  const DiffusionCoefficient& all = diffusion.short_time;
  print_row("short-time diffusion", with_error(all));
  if (has_hydrodynamics) {
    print_row("  Hasimoto", fmt::format("{:#.5g} (theory for this box)", all.single_sphere));
    print_row("  in an infinite box", fmt::format("{:#.5g}", all.corrected));
  } else {
    print_row("  Stokes-Einstein", fmt::format("{:#.5g} (theory)", all.single_sphere));
  }
  if (diffusion.by_type.size() == 1) return;
  for (const TypeDiffusion& type : diffusion.by_type) {
    print_row("  type " + type.name, with_error(type.short_time));
  }
}

}  // namespace

std::string as_size(double bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 999.5 && unit + 1 < kUnits.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

void print_row(std::string_view label, std::string_view value) {
  fmt::print("{:<21} {}\n", label, value);
}

void print_engine(const EngineReport& engine) {
  print_row("placement", choice_name(kPlacementChoices, engine.placement));
  print_row("precision", choice_name(kPrecisionChoices, engine.precision));
  if (engine.product) print_plan("product plan", *engine.product);
  if (engine.block) print_plan("block plan", *engine.block);
  if (engine.mobility_error) {
    print_row("mobility error", fmt::format("{:.2e} (measured)", *engine.mobility_error));
  }
  if (engine.gpu_memory_bytes > 0) {
    print_row("GPU memory", as_size(static_cast<double>(engine.gpu_memory_bytes)));
  }
}

void print_summary(const Summary& summary) {
  print_row("particles", std::to_string(summary.particles));
  print_row("steps", std::to_string(summary.steps));
  print_engine(summary.engine);
  print_row("step", fmt::format("{:.3f} ms", summary.ms_per_step));
  if (summary.ms_per_product)
    print_row("product", fmt::format("{:.3f} ms", *summary.ms_per_product));
  if (summary.diffusion) {
    print_diffusion(*summary.diffusion, summary.engine.mobility_error.has_value());
  }
  if (summary.scan) {
    print_scan("product", summary.scan->product);
    print_scan("block", summary.scan->block);
  }
}

}  // namespace perrin
