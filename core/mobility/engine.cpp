#include "core/mobility/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace perrin {
namespace {

/// What choosing plans may cost: 2.8 s, but no more than a quarter of a short job and no less than
/// a hundredth of a long one. A job that is over in a moment gets no trials.
double tuning_budget_ms(const Blueprint& blueprint) {
  const double job_ms = blueprint.job.windows * blueprint.window_ms();
  if (job_ms < 500 || blueprint.job.windows < 10) return 0;
  return std::max(job_ms / 100, std::min(2800.0, job_ms / 4));
}

}  // namespace

Engine::Engine(Blueprint blueprint, std::shared_ptr<const ErrorProbe> probe, Notify notify,
               double spent_ms)
    : blueprint_(std::move(blueprint)),
      cap_(device().memory(), blueprint_.job.compute.memory_bytes),
      probe_(std::move(probe)),
      notify_(std::move(notify)),
      noise_apart_(device().memory()),
      wanted_sampler_(blueprint_.job.hydrodynamics.sampler),
      frozen_(blueprint_.job.compute.reproducible) {
  start_phases(spent_ms);
  watch_.lap();
}

void Engine::start_phases(double spent_ms, const EnginePlans& given) {
  const int phases = blueprint_.product && blueprint_.block ? 2 : 1;
  const double budget_ms = frozen_ ? 0 : tuning_budget_ms(blueprint_) / phases;
  // FFTW's times follow the model well enough.
  if (blueprint_.placement != Placement::kCpu) {
    if (blueprint_.product) blueprint_.product->time_transforms(budget_ms);
    if (blueprint_.block) blueprint_.block->time_transforms(budget_ms);
  }
  blueprint_.halves.near->memory().reset_peak();
  device().memory().reset_peak();

  Stopwatch watch;
  if (blueprint_.product) {
    const bool whole_step = blueprint_.product->workload().duty.noise_columns > 0;
    const bool scalar = blueprint_.job.suspension.interaction.is_scalar();
    product_.emplace(scalar       ? "electrostatics"
                     : whole_step ? "step"
                                  : "product",
                     *blueprint_.product, probe_, budget_ms, notify_, given.product);
  }
  if (blueprint_.block)
    block_.emplace("block", *blueprint_.block, probe_, budget_ms, notify_, given.block);
  const HydrodynamicSettings& settings = blueprint_.job.hydrodynamics;
  if (settings.sampler == Sampler::kLanczos) {
    whole_root_.emplace(device(), blueprint_.lanczos_width, settings.tolerance);
  }
  spent_ms += watch.lap();
  for_each_phase(*this, [&](Phase& phase) { phase.charge(spent_ms / phases); });
}

double Engine::redraw_blueprint(std::span<const Vec3d> positions, Sampler sampler) {
  double spent_ms = 0;
  for_each_phase(*this, [&](const Phase& phase) { spent_ms += phase.tuning_ms(); });
  product_.reset();
  block_.reset();
  whole_root_.reset();
  Job job = blueprint_.job;
  job.hydrodynamics.sampler = sampler;
  blueprint_ =
      Blueprint(blueprint_.machine, blueprint_.placement, job, crowding_of(job, positions));
  return spent_ms;
}

/// The first column, if there is one.
std::vector<Vec3d> Engine::on_host(ConstBlock vectors) const {
  if (vectors.empty()) return {};
  return device().download(vectors.data, vectors.particles);
}

void Engine::probe_at(const std::vector<Vec3d>& positions, ConstBlock forces) {
  probe_ = probe_of(blueprint_.job, positions, on_host(forces));
}

void Engine::plan_afresh(ConstBlock positions, ConstBlock forces) {
  const EnginePlans before = plans();
  const Blueprint old = blueprint_;
  const std::vector<Vec3d> now = on_host(positions);
  probe_at(now, forces);
  try {
    start_phases(redraw_blueprint(now, wanted_sampler_));
  } catch (const SettingError& refusal) {
    notify_(fmt::format("warning: the run goes on with its old plans. {}: {}", refusal.key(),
                        refusal.what()));
    product_.reset();
    block_.reset();
    blueprint_ = old;
    start_phases(0, before);
  }
  watch_.lap();
}

EnginePlans Engine::plans() const {
  EnginePlans plans;
  plans.sampler = blueprint_.job.hydrodynamics.sampler;
  if (product_) plans.product = product_->plan();
  if (block_) plans.block = block_->plan();
  return plans;
}

void Engine::adopt(const EnginePlans& plans, ConstBlock positions) {
  start_phases(redraw_blueprint(on_host(positions), plans.sampler), plans);
}

void Engine::set_positions(ConstBlock positions, ConstBlock forces) {
  const double window_ms = watch_.lap();
  run_ms_ += window_ms;
  if (!frozen_ && surveys_.is_due(steps_, run_ms_)) inspect(positions, forces);
  steps_ += blueprint_.job.hydrodynamics.window;
  configuration_ = {positions, blueprint_.job.sheared_box};
  const double share_ms = window_ms / (product_ && block_ ? 2 : 1);
  for_each_phase(*this, [&](Phase& phase) { phase.set_positions(configuration_, share_ms); });
}

const PairList* Engine::lend_pairs(ConstBlock positions) {
  return product_ ? product_->lend_pairs(positions) : nullptr;
}

std::uint64_t Engine::routine_windows() const {
  bool routine = !whole_root_;
  for_each_phase(*this, [&](const Phase& phase) { routine = routine && phase.is_routine(); });
  if (!routine) return 0;
  return (frozen_ ? UINT64_MAX : surveys_.steps_left(steps_)) / blueprint_.job.hydrodynamics.window;
}

void Engine::set_positions_routinely(ConstBlock positions) {
  for_each_phase(*this, [&](Phase& phase) { phase.set_positions_routinely(positions); });
}

void Engine::inspect(ConstBlock positions, ConstBlock forces) {
  device().synchronize();
  Stopwatch watch;
  const std::vector<Vec3d> now = on_host(positions);
  const Crowding crowding = crowding_of(blueprint_.job, now);
  bool due = probes_.is_due(steps_, run_ms_);
  for_each_phase(*this, [&](const Phase& phase) { due = due || phase.is_unlike(crowding); });
  surveys_.done(steps_, run_ms_, watch.lap());
  if (!due) return;

  probe_at(now, forces);
  for_each_phase(*this, [&](Phase& phase) { phase.inspect(probe_, crowding); });
  probes_.done(steps_, run_ms_, watch.lap());
}

void Engine::apply(const Request& request) {
  for (;;) {
    try {
      return dispatch(request);
    } catch (const NotPositive& failure) {
      if (whole_root_) throw;
      restore_positivity(failure);
    }
  }
}

void Engine::dispatch(const Request& request) {
  if (request.forces.empty()) return sample(request);
  Phase& product = product_ ? *product_ : block_.value();
  if (!request.noise || !(block_ || whole_root_)) return product.apply(request);

  const Block noise = as_block(noise_apart_, request.result.particles, request.result.columns);
  sample({{}, 1, request.noise, request.noise_scale, noise});
  product.apply({request.forces, request.force_scale, std::nullopt, 1, request.result});
  device().add(request.result, noise);
}

void Engine::sample(const Request& request) {
  if (!whole_root_) return noise_phase().apply(request);
  whole_root_->sample(
      [this](ConstBlock in, Block out) { noise_phase().apply({in, 1, std::nullopt, 1, out}); },
      request.noise.value(), request.noise_scale, request.result);
}

void Engine::restore_positivity(const NotPositive& failure) {
  if (noise_phase().widen_cutoff()) {
    notify_(fmt::format("{}; widening the cutoff until that cannot happen", failure.what()));
    return;
  }
  notify_(fmt::format(
      "{} with every plan that is allowed; the noise now comes from block Lanczos on the whole "
      "mobility, which is slower",
      failure.what()));
  const std::vector<Vec3d> now = on_host(configuration_.positions);
  probe_at(now, {});
  start_phases(redraw_blueprint(now, Sampler::kLanczos));
  for_each_phase(*this, [&](Phase& phase) { phase.set_positions(configuration_, 0); });
}

bool Engine::tuning() const {
  return (product_ && product_->tuning()) || (block_ && block_->tuning());
}

void Engine::freeze_plans() {
  frozen_ = true;
  for_each_phase(*this, [](Phase& phase) { phase.stop_tuning(); });
}

EngineReport Engine::report() const {
  EngineReport report;
  report.placement = blueprint_.placement;
  report.precision = Precision::kSingle;
  for_each_phase(*this, [&](const Phase& phase) {
    report.mobility_error = std::max(report.mobility_error.value_or(0), phase.error());
    report.tuning_ms += phase.tuning_ms();
    if (phase.report().plan.precision == Precision::kDouble) report.precision = Precision::kDouble;
  });
  report.product = (product_ ? product_ : block_)->report();
  if (block_ || blueprint_.halves.split()) report.block = (block_ ? block_ : product_)->report();
  return with_memory(report, blueprint_.machine);
}

}  // namespace perrin
