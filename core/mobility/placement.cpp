#include "core/mobility/placement.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <list>
#include <utility>
#include <vector>

namespace perrin {
namespace {

/// A placement that the cost model puts this far behind the best is not worth timing.
constexpr double kHopeless = 2;
constexpr double kFewestWindowsToRace = 50;

struct Contender {
  Blueprint blueprint;
  double window_ms;
};

/// The placements that can do the job and might be the fastest, the likeliest last.
std::list<Contender> contenders(const Machine& machine, const Job& job, const Crowding& crowding) {
  std::vector<Placement> allowed{Placement::kGpu, Placement::kHybrid, Placement::kCpu};
  if (job.compute.placement || !machine.accelerator) {
    allowed = {job.compute.placement.value_or(Placement::kCpu)};
  }
  std::list<Contender> found;
  std::exception_ptr first_refusal;
  for (const Placement placement : allowed) {
    try {
      Blueprint blueprint(machine, placement, job, crowding);
      const double window_ms = blueprint.window_ms();
      found.push_back({std::move(blueprint), window_ms});
    } catch (const SettingError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (found.empty()) std::rethrow_exception(first_refusal);

  found.sort([](const Contender& a, const Contender& b) { return a.window_ms > b.window_ms; });
  if (job.compute.reproducible || job.windows < kFewestWindowsToRace) return {found.back()};
  const double bar = found.back().window_ms * kHopeless;
  std::erase_if(found, [&](const Contender& contender) { return contender.window_ms > bar; });
  return found;
}

double measure(const Blueprint& blueprint, const std::shared_ptr<const ErrorProbe>& probe) {
  Engine engine(blueprint, probe, [](const std::string&) {});
  engine.freeze_plans();
  Rehearsal rehearsal(engine, blueprint.job, probe->positions(), probe->random_forces());
  double least = HUGE_VAL;
  for (int repeat = 0; repeat < 5; ++repeat) least = std::min(least, rehearsal.run(1));
  return least;
}

}  // namespace

std::unique_ptr<Engine> place_engine(const Machine& machine, Job job,
                                     std::span<const Vec3d> positions,
                                     std::span<const Vec3d> own_forces, const Notify& notify) {
  // A pinned mesh counts points along the user's own lattice vectors.
  if (!job.sheared_box && !job.compute.product_pins.mesh && !job.compute.block_pins.mesh) {
    job.suspension.box = job.suspension.box.reduced();
  }
  Stopwatch watch;
  const double calibrated_ms = machine.rates->spent_ms();
  std::list<Contender> field = contenders(machine, job, crowding_of(job, positions));
  const auto probe = probe_of(job, {positions.begin(), positions.end()}, own_forces);
  if (field.size() > 1) {
    for (Contender& contender : field) contender.window_ms = measure(contender.blueprint, probe);
  }
  Contender& winner = *std::ranges::min_element(field, {}, &Contender::window_ms);
  return std::make_unique<Engine>(
      std::move(winner.blueprint), probe, notify,
      std::max(0.0, watch.lap() - (machine.rates->spent_ms() - calibrated_ms)));
}

Rehearsal::Rehearsal(Engine& engine, const Job& job, std::span<const Vec3d> positions,
                     std::span<const Vec3d> forces)
    : engine_(engine),
      job_(job),
      positions_(engine.device().upload(positions)),
      forces_(engine.device().upload(forces)),
      result_(engine.device().memory()) {}

double Rehearsal::run(std::uint64_t windows) {
  const ConstBlock forces{job_.force_columns > 0 ? forces_.data() : nullptr, job_.source_length(),
                          1};
  const Block result = as_block(result_, job_.result_length(), std::max(1, job_.noise_columns));
  std::optional<NormalSource> noise;
  if (job_.noise_columns > 0) noise = NormalSource{0, RandomStream::kTuning};

  Stopwatch watch;
  for (std::uint64_t window = 0; window < windows; ++window) {
    engine_.set_positions({positions_.data(), job_.particles, 1}, {});
    if (noise) engine_.apply({job_.together ? forces : ConstBlock{}, 1, noise, 1, result});
    if (forces.empty() || (noise && job_.together)) continue;
    for (int step = 0; step < job_.hydrodynamics.window; ++step) {
      engine_.apply({forces, 1, std::nullopt, 1, result.slice(0)});
    }
  }
  engine_.device().synchronize();
  return watch.lap() / static_cast<double>(windows);
}

}  // namespace perrin
