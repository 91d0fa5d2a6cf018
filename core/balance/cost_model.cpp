#include "core/balance/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/ewald/pair_law.hpp"
#include "core/ewald/scalar_columns.hpp"

namespace perrin {
namespace {

/// Bringing a list that is reused up to date, as a share of the sorting that this spares.
constexpr double kRefreshing = 0.3;

/// One node of a large pair's integral, over finding an ordinary pair.
constexpr double kEffortOfNode = 1;

/// Over that of equal spheres, on which the rates are measured.
double effort_of_pair(Form form) {
  return form == Form::kMixture ? 1.5 : form == Form::kScalar ? 0.7 : 1;
}

double pairs_per_row(const Workload& workload, const EwaldPlan& plan) {
  if (workload.box.is_open()) return workload.particles;
  const double range = (plan.cutoff + plan.skin) / workload.radius;
  return mean_row(range, workload.crowding.within(range));
}

/// What a plan's large spheres add.
struct LargeLoad {
  double pairs = 0;
  double nodes = 0;  ///< of each pair's integral
  double surface_points = 0;
};

LargeLoad large_load(const Workload& workload, const EwaldPlan& plan) {
  const auto& sizes = workload.interaction.sizes;
  if (!sizes || !plan.has_mesh()) return {};
  const double r = plan.cutoff / workload.radius;
  const auto [mean_square, count, sum, squares, cubes] = sizes->census(r, plan.shape);
  if (count == 0) return {};
  // Each meets what lies within a cutoff of its surface.
  const double volume = 4 * std::numbers::pi * (squares * r + sum * r * r + count * r * r * r / 3);
  const double degree = surface_degree(std::sqrt(squares / count), r, plan.shape);
  return {count + volume * workload.crowding.within(r + cubes / squares),
          10.0 + large_pair_node_count(r, plan.shape, sizes->largest()),
          count * std::pow(degree + 2.5, 2) / 2};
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
  const LargeLoad large = large_load(workload, plan);
  const double pairs = n * pairs_per_row(workload, plan) + 2 * large.pairs;
  const double forces = workload.duty.force_columns;
  const double noises = workload.duty.noise_columns;
  const double columns = workload.duty.columns();

  const double products = forces + noises * lanczos_steps;
  const bool grouped = std::min(workload.duty.columns(), plan.columns_at_once) > 1;
  const double calls = grouped ? 1.0 / 4 : 1;  // for each column
  const double entries = products * (pairs + 3 * n) * effort_of_pair(workload.interaction.form());
  const double transforms = forces + columns;

  const bool reuses = plan.skin > 0;
  const double searches = workload.box.is_open() ? 0 : 1 / list_lifetime(workload, plan);

  StageTable loads{};
  const auto of = [&](Stage stage) -> auto& { return loads[static_cast<std::size_t>(stage)]; };
  // The last load is for few particles, which leave a GPU serial.
  of(Stage::kSearch) = {1, n * (searches + (reuses ? kRefreshing : 0)),
                        searches * (pairs + large.pairs * large.nodes * kEffortOfNode),
                        searches * pairs / n};
  of(Stage::kNearProduct) = {calls * products, grouped ? 0 : entries, grouped ? entries : 0,
                             calls * products * pairs / n};
  of(Stage::kNearVectors) = {calls * (transforms + noises * lanczos_steps), n * transforms,
                             n * noises * (lanczos_steps + 2), 0};
  of(Stage::kTransfer) = {calls * transforms, n * transforms, 0, 0};
  if (!plan.has_mesh()) return loads;

  const double p = plan.order;
  const double sites = n + large.surface_points;
  const double meshes = workload.interaction.channels() / 3.0;
  const double passes = std::ceil(meshes);
  const double points = meshes * plan.mesh.x * plan.mesh.y * plan.mesh.z;
  const double effort = fft_effort(plan.mesh.x) + fft_effort(plan.mesh.y) + fft_effort(plan.mesh.z);
  const auto stencils = [&](double times) {
    const double sheets = times * sites * p * p;
    return std::array{passes * times, passes * sheets, meshes * sheets * p, times * points};
  };
  of(Stage::kBinning) = {1, sites, plan.interpolation == Interpolation::kStored ? sites * p : 0, 0};
  of(Stage::kSpread) = stencils(forces);
  of(Stage::kFft) = {meshes * transforms, transforms * points * effort, 0, 0};
  of(Stage::kMultiplier) = {columns, transforms * points, noises * points / passes, 0};
  of(Stage::kGather) = stencils(columns);
  return loads;
}

double list_lifetime(const Workload& workload, const EwaldPlan& plan) {
  if (plan.skin == 0) return 1;
  return list_lifetime(plan.skin / workload.radius, workload.motion, workload.particles);
}

double expected_lanczos_steps(const Workload& workload, const EwaldPlan& plan) {
  const double digits = -std::log10(workload.tolerance);
  // In open space the largest eigenvalue is that of the whole cloud, which grows as N^(2/3).
  if (workload.box.is_open()) return digits * (0.8 + 0.35 * std::cbrt(workload.particles));
  // The near matrix's largest eigenvalue exceeds its diagonal by about density r_c^2 / shape.
  const double cutoff = plan.cutoff / workload.radius;
  const double coupling = 10 * workload.crowding.within(cutoff) * cutoff * cutoff / plan.shape;
  return digits * (0.55 + 0.5 * std::sqrt(coupling));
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
  return TermSpec::of(workload.box, workload.radius, workload.particles, plan, workload.tolerance,
                      workload.interaction);
}

OperatorBytes predicted_bytes(Halves halves, const Workload& workload, const EwaldPlan& plan) {
  const TermSpec spec = term_spec(workload, plan);
  const int columns = std::min(workload.duty.columns(), plan.columns_at_once);
  const double steps = workload.duty.noise_columns > 0 ? expected_lanczos_steps(workload, plan) : 0;
  const NearLoad load{workload.box.is_open() ? 0 : pairs_per_row(workload, plan), columns,
                      2 + static_cast<int>(1.5 * steps)};
  const LargeLoad large = large_load(workload, plan);
  const double near =
      halves.near->near_bytes(spec, load) + 4 * large.pairs * sizeof(LargeEntry<double>);
  double wave = 0;
  if (plan.has_mesh()) {
    TermSpec of_points = spec;
    of_points.particles += static_cast<int>(std::min(large.surface_points, 1e9));
    // Surfaces take tables, and positions, forces and velocities of their own.
    const double surfaces = large.pairs > 0 ? (3.0 + 2 * columns) * of_points.particles : 0;
    wave = halves.wave->wave_bytes(of_points) +
           sizeof(Vec3d) *
               (surfaces + 1.0 * columns * result_length(spec.interaction, spec.particles));
  }
  if (!halves.split()) return {near + wave, 0};

  // The mesh's device also holds the rows on their way to and from the host.
  const int padded_columns = columns <= 2 ? 1 : (columns + 7) / 8 * 8;
  const double rows = 3.0 * bytes_of(plan.precision) * padded_columns + sizeof(int) +
                      (spec.radii ? sizeof(double) : 0);
  return {wave + rows * spec.particles, near};
}

}  // namespace perrin
