#include "core/mobility/blueprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace perrin {
namespace {

/// Of a device's free memory. The rest is for its driver or its operating system.
constexpr double kUsableShare = 0.9;

double free_bytes(Memory& memory) {
  return kUsableShare * static_cast<double>(memory.capacity() - memory.in_use());
}

/// The whole mobility's largest eigenvalue grows as the square of the box.
int expected_block_lanczos_steps(const Job& job) {
  const double digits = -std::log10(job.hydrodynamics.tolerance);
  if (job.suspension.box.is_open()) return static_cast<int>(4 + digits * std::cbrt(job.particles));
  const Box box = job.suspension.box.scaled(1 / job.suspension.radius);
  const double largest =
      2 + 0.16 * job.particles / box.volume() * dot(box.lengths(), box.lengths());
  return static_cast<int>(4 + digits * std::sqrt(largest));
}

double least_ms(const Planner& planner) {
  const int uses = planner.workload().duty.uses_per_search;
  double least = HUGE_VAL;
  for (const Option& option : planner.menu().options) {
    least = std::min(least, uses * cost_of_use(option.predicted, uses));
  }
  return least;
}

std::string in_mebibytes(double bytes) {
  return fmt::format("{:.0f} MiB", std::ceil(bytes / kMebibyte));
}

[[noreturn]] void refuse(const Job& job, const Crowding& crowding, double room, double missing) {
  constexpr double kLonelyCluster = 1000;  // its density over the box's
  const double mean =
      job.particles * std::pow(job.suspension.radius, 3) / job.suspension.box.volume();
  if (crowding.within(10) > kLonelyCluster * mean && !job.compute.memory_bytes) {
    throw SettingError("box",
                       "the particles fill so little of it that neither a mesh nor a list of their "
                       "pairs fits in memory; use box: open, or a smaller box");
  }
  const bool capped =
      job.compute.memory_bytes && room >= static_cast<double>(*job.compute.memory_bytes);
  if (std::isinf(missing)) {
    throw SettingError("compute.placement",
                       "the near half does not fit in its device's memory; use fewer particles");
  }
  throw SettingError(
      "compute.memory",
      fmt::format("the smallest plan needs {}, {}; {}about {:.2g} particles would fit{}",
                  in_mebibytes(room + missing),
                  capped ? "which is more than this" : "and the device has " + in_mebibytes(room),
                  capped ? "allow that much. Otherwise " : "",
                  0.95 * job.particles * room / (room + missing),
                  job.hydrodynamics.window > 1 ? ", or more with a shorter window" : ""));
}

}  // namespace

Halves halves_of(const Machine& machine, Placement placement) {
  Halves halves{machine.host.get(), machine.host.get()};
  if (placement == Placement::kCpu) return halves;
  halves.wave = machine.accelerator.get();
  std::span further(machine.further_accelerators);
  if (placement == Placement::kGpu) {
    halves.near = further.empty() ? halves.wave : further.front().get();
    halves.near_name = "near half's GPU";
    halves.wave_name = "wave half's GPU";
    further = further.subspan(further.empty() ? 0 : 1);
  }
  for (const auto& helper : further) halves.helpers.at(halves.helper_count++) = helper.get();
  return halves;
}

Blueprint::Blueprint(const Machine& on_machine, Placement in_placement, const Job& for_job,
                     const Crowding& crowding)
    : machine(on_machine),
      placement(in_placement),
      job(for_job),
      halves(halves_of(machine, placement)) {
  const double room = std::min(free_bytes(halves.wave->memory()),
                               static_cast<double>(job.compute.memory_bytes.value_or(-1)));
  const bool by_lanczos = job.hydrodynamics.sampler == Sampler::kLanczos;
  lanczos_width = by_lanczos ? std::clamp(job.noise_columns, 1, kWidestMix) : 1;
  for (;; lanczos_width /= 2) {
    make_planners(crowding);
    const double missing = share_memory(room);
    if (missing <= 0) return;
    if (lanczos_width == 1) refuse(job, crowding, room, missing);
  }
}

void Blueprint::make_planners(const Crowding& crowding) {
  const ComputeSettings& compute = job.compute;
  const auto planner = [&](Duty duty, const PlanPins& pins) {
    Halves needed = halves;
    needed.helper_count = std::min(halves.helper_count, duty.columns() - 1);
    Planner made(needed,
                 {job.suspension.box, job.suspension.radius, job.particles, crowding,
                  job.hydrodynamics.tolerance, duty, job.motion, job.suspension.interaction},
                 pins, compute.precision, *machine.rates);
    // A cutoff that was widened in the run would make the plans depend on its past.
    if (compute.reproducible && duty.noise_columns > 0) made.insist_on_positivity();
    return made;
  };
  const bool by_lanczos = job.hydrodynamics.sampler == Sampler::kLanczos;
  if (job.noise_columns > 0 && job.together && !by_lanczos &&
      compute.product_pins == compute.block_pins) {
    product = planner({job.force_columns, job.noise_columns}, compute.product_pins);
    return;
  }
  if (job.noise_columns > 0) {
    const int groups = (job.noise_columns + lanczos_width - 1) / lanczos_width;
    block = planner(by_lanczos ? Duty{lanczos_width, 0, groups * expected_block_lanczos_steps(job)}
                               : Duty{0, job.noise_columns},
                    compute.block_pins);
  }
  // A pin is never ignored, even if there is nothing to multiply.
  if (job.force_columns > 0 || !block ||
      (compute.product_pins != compute.block_pins && compute.product_pins != PlanPins{})) {
    product = planner({std::max(1, job.force_columns), 0, job.hydrodynamics.window},
                      compute.product_pins);
  }
}

double Blueprint::fixed_bytes() const {
  int vectors = job.together && block ? 1 : 0;  // for noise that is drawn apart from its drift
  if (block && job.hydrodynamics.sampler == Sampler::kLanczos) {
    vectors += lanczos_width * (expected_block_lanczos_steps(job) + 2);
  }
  return job.callers_bytes + ErrorProbe::bytes_for(job.particles) +
         1.0 * sizeof(Vec3d) * vectors * job.particles;
}

double Blueprint::share_memory(double room) {
  const double on_host = free_bytes(halves.near->memory()) / (product && block ? 2 : 1);
  const double for_product = product ? product->least_bytes(on_host) : 0;
  const double for_block = block ? block->least_bytes(on_host) : 0;
  const double left = room - fixed_bytes();
  const double stretch = left / (for_product + for_block);
  if (product) product->set_room({stretch * for_product, on_host});
  if (block) block->set_room({stretch * for_block, on_host});
  return for_product + for_block - left;
}

double Blueprint::window_ms() const {
  const MemoryCap cap(halves.wave->memory(), job.compute.memory_bytes);  // calibration obeys it too
  return (product ? least_ms(*product) : 0) + (block ? least_ms(*block) : 0);
}

}  // namespace perrin
