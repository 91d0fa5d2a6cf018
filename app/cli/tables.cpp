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
  fmt::print("\n{:<63}{:>9}{:>9}{:>9}{:>9}{:>10}{:>7}\n", fmt::format("{} plan", phase), "near ms",
             "wave ms", "wall ms", "setup ms", "error", "MiB");
  for (const ScanPoint& point : points) {
    fmt::print("{:<66}{:>6.3g}{:>9.3g}{:>9.3g}{:>9.3g}{:>10.2e}{:>7.0f}\n", describe(point.plan),
               point.times.near_ms, point.times.wave_ms, point.times.wall_ms, point.times.setup_ms,
               point.error, point.bytes / (1 << 20));
  }
}

std::string short_time_of(const Transport& transport) { return with_error(transport.short_time); }

std::string long_time_of(const Transport& transport) {
  const std::optional<LongTimeDiffusion>& long_time = transport.long_time;
  if (!long_time) return "none: " + transport.why_no_long_time;
  return fmt::format("{} (lags {:.4g} to {:.4g})", with_error(*long_time), long_time->from,
                     long_time->to);
}

std::string velocity_of(const Transport& transport) {
  const auto& [x, y, z] = transport.velocity;
  return fmt::format("[{}, {}, {}]", with_error(x), with_error(y), with_error(z));
}

/// What follows a type's own value, if the box changes it.
std::string beside(const std::optional<DiffusionCoefficient>& coefficient) {
  if (!coefficient || coefficient->corrected == coefficient->value) return "";
  return fmt::format("; {:#.5g} in an infinite box", coefficient->corrected);
}

void print_diffusion(const Diffusion& diffusion, bool feels_its_images) {
  const auto print_types = [&](auto text_of) {
    if (diffusion.by_type.size() == 1) return;
    for (const TypeTransport& type : diffusion.by_type) {
      print_row("  type " + type.name, text_of(type));
    }
  };
  print_row("short-time diffusion", short_time_of(diffusion));
  if (feels_its_images) {
    print_row("  Hasimoto", fmt::format("{:#.5g} (theory for this box)", diffusion.single_sphere));
    print_row("  in an infinite box", fmt::format("{:#.5g}", diffusion.short_time.corrected));
  } else {
    print_row("  Stokes-Einstein", fmt::format("{:#.5g} (theory)", diffusion.single_sphere));
  }
  print_types([](const Transport& type) { return short_time_of(type) + beside(type.short_time); });

  print_row("long-time diffusion", long_time_of(diffusion));
  if (feels_its_images && diffusion.long_time) {
    print_row("  in an infinite box", fmt::format("{:#.5g}", diffusion.long_time->corrected));
  }
  print_types([](const Transport& type) { return long_time_of(type) + beside(type.long_time); });

  if (!diffusion.driven) return;
  print_row("mean velocity", velocity_of(diffusion));
  print_types(velocity_of);
}

}  // namespace

std::string as_size(double bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 999.5 && unit + 1 < kUnits.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

std::string with_error(const Estimate& estimate) {
  std::string text = fmt::format("{:#.5g}", estimate.value);
  if (estimate.error) text += fmt::format(" +/- {:.2g}", *estimate.error);
  return text;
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
  if (engine.electrostatics) print_plan("electrostatic plan", *engine.electrostatics);
  if (engine.electrostatic_error) {
    print_row("electrostatic error", fmt::format("{:.2e} (measured)", *engine.electrostatic_error));
  }
  if (engine.gpu_memory_bytes > 0) {
    print_row("GPU memory", as_size(static_cast<double>(engine.gpu_memory_bytes)));
  }
}

void print_summary(const Summary& summary) {
  print_row("particles", std::to_string(summary.particles));
  print_row("steps", std::to_string(summary.steps));
  if (summary.has_units) print_row("units", "nm, ps and kJ/mol; diffusion in nm^2/ps");
  print_engine(summary.engine);
  print_row("step", fmt::format("{:.3f} ms", summary.ms_per_step));
  if (summary.ms_per_product)
    print_row("product", fmt::format("{:.3f} ms", *summary.ms_per_product));
  if (summary.ms_per_coulomb_product) {
    print_row("Coulomb product", fmt::format("{:.3f} ms", *summary.ms_per_coulomb_product));
  }
  if (summary.gpu_joules_per_step) {
    print_row("GPU energy", fmt::format("{:.3g} J a step", *summary.gpu_joules_per_step));
  }
  if (summary.diffusion) {
    const EngineReport& engine = summary.engine;
    const bool open = engine.product && engine.product->plan.is_direct();
    print_diffusion(*summary.diffusion, engine.mobility_error && !open);
  }
  for (const Average& average : summary.averages) {
    const bool is_size = average.name == "radius_of_gyration" || average.name == "end_to_end";
    if (is_size || (summary.sheared && average.name.ends_with("_xy")))
      print_row(average.name, with_error(average));
  }
  if (summary.scan) {
    print_scan("product", summary.scan->product);
    print_scan("block", summary.scan->block);
  }
}

}  // namespace perrin
