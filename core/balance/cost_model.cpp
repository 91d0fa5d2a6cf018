#include "core/balance/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perrin {
namespace {

/// Bringing a list that is reused up to date, as a share of the sorting that this spares.
constexpr double kRefreshing = 0.3;

double pairs_per_row(const Workload& workload, const EwaldPlan& plan) {
  const double range = (plan.cutoff + plan.skin) / workload.radius;
  return mean_row(range, workload.crowding.within(range));
}

/// FFT libraries are quickest on powers of two, and slower for each other prime.
double fft_effort(int size) {
  double effort = std::log2(size);
  for (const auto& [prime, penalty] : {std::pair{3, 1.06}, {5, 1.15}, {7, 1.2}}) {
    if (size % prime == 0) effort *= penalty;
  }
  return effort;
}

}  // namespace

StageTable stage_loads(const Workload& workload, const EwaldPlan& plan, double lanczos_steps) {
  const double n = workload.particles;
  const double pairs = n * pairs_per_row(workload, plan);
  const double points = static_cast<double>(plan.mesh.x) * plan.mesh.y * plan.mesh.z;
  const double p = plan.order;
  const double forces = workload.duty.force_columns;
  const double noises = workload.duty.noise_columns;
  const double columns = workload.duty.columns();

  const double products = forces + noises * lanczos_steps;
  const bool grouped = std::min(workload.duty.columns(), plan.columns_at_once) > 1;
  const double calls = grouped ? 1.0 / 4 : 1;  // for each column
  const double entries = products * (pairs + 3 * n);
  const double transforms = forces + columns;
  const double effort = fft_effort(plan.mesh.x) + fft_effort(plan.mesh.y) + fft_effort(plan.mesh.z);
  const double stored = plan.interpolation == Interpolation::kStored ? n * p : 0;

  const bool reuses = plan.skin > 0;
  const double searches = 1 / list_lifetime(workload, plan);

  StageTable loads{};
  const auto of = [&](Stage stage) -> auto& { return loads[static_cast<std::size_t>(stage)]; };
  // The last load is for few particles, which leave a GPU serial.
  of(Stage::kSearch) = {1, n * (searches + (reuses ? kRefreshing : 0)), searches * pairs,
                        searches * pairs / n};
  of(Stage::kNearProduct) = {calls * products, grouped ? 0 : entries, grouped ? entries : 0,
                             calls * products * pairs / n};
  of(Stage::kNearVectors) = {calls * (transforms + noises * lanczos_steps), n * transforms,
                             n * noises * (lanczos_steps + 2), 0};
  of(Stage::kTransfer) = {calls * transforms, n * transforms, 0, 0};
  of(Stage::kBinning) = {1, n, stored, 0};
  of(Stage::kSpread) = {forces, forces * n * p * p, forces * n * p * p * p, forces * points};
  of(Stage::kFft) = {transforms, transforms * points * effort, 0, 0};
  of(Stage::kMultiplier) = {columns, transforms * points, noises * points, 0};
  of(Stage::kGather) = {columns, columns * n * p * p, columns * n * p * p * p, columns * points};
  return loads;
}

double list_lifetime(const Workload& workload, const EwaldPlan& plan) {
  if (plan.skin == 0) return 1;
  return list_lifetime(plan.skin / workload.radius, workload.motion, workload.particles);
}

double expected_lanczos_steps(const Workload& workload, const EwaldPlan& plan) {
  // The near matrix's largest eigenvalue exceeds its diagonal by about density r_c^2 / shape.
  const double cutoff = plan.cutoff / workload.radius;
  const double coupling = 10 * workload.crowding.within(cutoff) * cutoff * cutoff / plan.shape;
  return -std::log10(workload.tolerance) * (0.55 + 0.5 * std::sqrt(coupling));
}

StageTimes predicted_times(const StageTable& rates, const Workload& workload,
                           const EwaldPlan& plan) {
  const StageTable loads = stage_loads(workload, plan, expected_lanczos_steps(workload, plan));
  StageTimes times;
  for (int stage = 0; stage < kStageCount; ++stage) {
    times.ms[stage] =
        std::inner_product(loads[stage].begin(), loads[stage].end(), rates[stage].begin(), 0.0);
  }
  return times;
}

TermSpec term_spec(const Workload& workload, const EwaldPlan& plan) {
  return TermSpec::of(workload.box, workload.radius, workload.particles, plan, workload.tolerance);
}

OperatorBytes predicted_bytes(Halves halves, const Workload& workload, const EwaldPlan& plan) {
  const TermSpec spec = term_spec(workload, plan);
  const int columns = std::min(workload.duty.columns(), plan.columns_at_once);
  const double steps = workload.duty.noise_columns > 0 ? expected_lanczos_steps(workload, plan) : 0;
  const NearLoad load{pairs_per_row(workload, plan), columns, 2 + static_cast<int>(1.5 * steps)};
  const double near = halves.near->near_bytes(spec, load);
  const double wave =
      halves.wave->wave_bytes(spec) + 1.0 * sizeof(Vec3d) * columns * spec.particles;
  if (!halves.split()) return {near + wave, 0};

  // The mesh's device also holds the rows on their way to and from the host.
  const int padded_columns = columns <= 2 ? 1 : (columns + 7) / 8 * 8;
  const double rows = (3.0 * bytes_of(plan.precision) * padded_columns + sizeof(int));
  return {wave + rows * spec.particles, near};
}

}  // namespace perrin
