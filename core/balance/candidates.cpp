#include "core/balance/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/kernels/error_estimates.hpp"
#include "core/kernels/rpy_window.hpp"

namespace perrin {
namespace {

constexpr double kLeastShape = 3;
constexpr double kGreatestShape = 28;
constexpr double kMostMeshPoints = 2e9;

/// The least size from `size` on that is even and has no prime factor above 7.
int quick_fft_size(double size) {
  for (int n = std::max(kSmallestMesh, static_cast<int>(std::ceil(size - 1e-9)));; ++n) {
    int rest = n;
    for (const int prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1 && n % 2 == 0) return n;
  }
}

/// Meshes from the coarsest to the finest, each with nearly the same spacing along every axis.
std::vector<Vec3i> mesh_ladder(const Box& box, const PlanPins& pins) {
  if (pins.mesh) return {*pins.mesh};
  const Vec3d lengths = box.lengths();
  const double longest = std::max({lengths.x, lengths.y, lengths.z});
  std::vector<Vec3i> ladder;
  for (int n = kSmallestMesh; n < (1 << 20); n = quick_fft_size(1.02 * n)) {
    const Vec3d wanted = n / longest * lengths;
    const Vec3i mesh{quick_fft_size(wanted.x), quick_fft_size(wanted.y), quick_fft_size(wanted.z)};
    if (static_cast<double>(mesh.x) * mesh.y * mesh.z > kMostMeshPoints) break;
    ladder.push_back(mesh);
  }
  return ladder;
}

std::vector<int> orders(const PlanPins& pins) {
  return pins.order ? std::vector{*pins.order} : std::vector{4, 6, 8};
}

/// Where `holds` turns true, between `low` and `high`, to a part in a thousand or better.
template <class Predicate>
double threshold(double low, double high, Predicate holds) {
  if (holds(low)) return low;
  while (high > 1.001 * low) {
    const double middle = std::sqrt(low * high);
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

/// Chooses the cutoff and the shape for one mesh and order. Cutoffs are in radii.
class Fitter {
 public:
  Fitter(const Workload& workload, const PlanLimits& limits)
      : workload_(workload), limits_(limits) {}

  [[nodiscard]] EwaldPlan fit(Vec3i mesh, int order) const {
    if (limits_.pins.cutoff) return plan(*limits_.pins.cutoff / workload_.radius, mesh, order);
    const double shortest = shortest_cutoff();
    const double cutoff = threshold(shortest, shortest + 16 * spacing(mesh), [&](double trial) {
      return accurate(plan(trial, mesh, order));
    });
    return plan(cutoff, mesh, order);
  }

  [[nodiscard]] bool accurate(const EwaldPlan& plan) const {
    return estimated_error(workload_, plan) <= limits_.error;
  }

  /// Whether a finer mesh would gain nothing.
  [[nodiscard]] bool cutoff_is_fixed(const EwaldPlan& plan) const {
    return limits_.pins.cutoff || plan.cutoff <= shortest_cutoff() * workload_.radius * 1.0001;
  }

  [[nodiscard]] double spacing(Vec3i mesh) const {
    const Vec3d lengths = 1 / workload_.radius * workload_.box.lengths();
    return std::max({lengths.x / mesh.x, lengths.y / mesh.y, lengths.z / mesh.z});
  }

 private:
  /// Truncation gets half of the error, and so a quarter of its square: it falls fastest.
  [[nodiscard]] double wanted_shape(double cutoff) const {
    if (limits_.pins.shape) return *limits_.pins.shape;
    const double density = workload_.crowding.within(cutoff);
    return threshold(kLeastShape, kGreatestShape, [&](double shape) {
      return truncation_error(workload_.interaction, cutoff, shape, density) <= limits_.error / 2;
    });
  }

  [[nodiscard]] double shortest_cutoff() const {
    if (!shortest_) {
      shortest_ = threshold(2.5, 20, [&](double cutoff) {
        if (const auto& kernel = workload_.interaction.kernel) {
          return cutoff >=
                 kernel->reach_of_core(limits_.error / 4, workload_.crowding.within(cutoff));
        }
        const double shape = wanted_shape(cutoff);
        return cutoff >= (limits_.proven_positive ? shortest_proven_cutoff(shape)
                                                  : shortest_usable_cutoff(shape));
      });
    }
    return *shortest_;
  }

  [[nodiscard]] EwaldPlan plan(double cutoff, Vec3i mesh, int order) const {
    double shape = wanted_shape(cutoff);
    const bool free_shape =
        !limits_.pins.shape && workload_.interaction.form() == Form::kEqualSpheres;
    while (free_shape && shortest_usable_cutoff(shape) > cutoff * (1 + 1e-9)) shape -= 0.01;
    return {limits_.pins.cutoff.value_or(cutoff * workload_.radius),
            shape,
            mesh,
            order,
            limits_.pins.interpolation.value_or(Interpolation::kOnTheFly),
            limits_.precision};
  }

  const Workload& workload_;
  const PlanLimits& limits_;
  mutable std::optional<double> shortest_;
};

EwaldPlan without_mesh(double cutoff, const PlanLimits& limits) {
  return {cutoff, 0, {}, 0, Interpolation::kOnTheFly, limits.precision};
}

/// For a kernel that dies away within a few neighbours.
std::optional<EwaldPlan> screened_plan(const Workload& workload, const PlanLimits& limits) {
  constexpr double kLongestCutoff = 30;
  const auto& kernel = workload.interaction.kernel;
  const PlanPins& pins = limits.pins;
  if (!workload.interaction.is_scalar() || kernel->screening() == 0 || pins.shape || pins.mesh ||
      pins.order) {
    return std::nullopt;
  }
  const auto accurate = [&](double cutoff) {
    return estimated_error(workload, without_mesh(cutoff, limits)) <= limits.error;
  };
  const double shortest = workload.radius / kernel->screening();
  const double longest = kLongestCutoff * workload.radius;
  const double cutoff =
      pins.cutoff.value_or(threshold(std::min(shortest, longest), longest, accurate));
  return accurate(cutoff) ? std::optional(without_mesh(cutoff, limits)) : std::nullopt;
}

}  // namespace

double estimated_error(const Workload& workload, const EwaldPlan& plan) {
  if (workload.box.is_open()) return 0;
  const Interaction& interaction = workload.interaction;
  const double cutoff = plan.cutoff / workload.radius;
  const double density = workload.crowding.within(cutoff);
  if (!plan.has_mesh()) return tail_error(*interaction.kernel, cutoff, density);
  const Vec3d lengths = 1 / workload.radius * workload.box.lengths();
  const Vec3d spacing{lengths.x / plan.mesh.x, lengths.y / plan.mesh.y, lengths.z / plan.mesh.z};
  return std::hypot(truncation_error(interaction, cutoff, plan.shape, density),
                    mesh_error(interaction, cutoff, plan.shape, spacing, plan.order, density));
}

std::vector<EwaldPlan> accurate_plans(const Workload& workload, const PlanLimits& limits) {
  if (workload.box.is_open()) return {without_mesh(HUGE_VAL, limits)};
  std::vector<EwaldPlan> plans;
  if (const auto plan = screened_plan(workload, limits)) {
    plans.push_back(*plan);
    // A mesh could not shorten that cutoff, and no polynomial would follow a longer one.
    if (plan->cutoff < 2.5 * workload.radius) return plans;
  }
  // A mesh this much larger than the particles' number costs more than any near half.
  const double most_points = 1e7 + 1e4 * workload.particles;
  const Fitter fitter(workload, limits);
  const std::vector<Vec3i> ladder = mesh_ladder(workload.box, limits.pins);
  for (const int order : orders(limits.pins)) {
    bool found = false;
    for (const Vec3i mesh : ladder) {
      if (found && static_cast<double>(mesh.x) * mesh.y * mesh.z > most_points) break;
      const EwaldPlan plan = fitter.fit(mesh, order);
      if (!fitter.accurate(plan)) continue;
      plans.push_back(plan);
      found = true;
      if (fitter.cutoff_is_fixed(plan)) break;
    }
  }
  return plans;
}

EwaldPlan closest_plan(const Workload& workload, const PlanLimits& limits) {
  const Fitter fitter(workload, limits);
  // Refining stops where it no longer pays, so that the plan is one that could be run.
  std::optional<EwaldPlan> best;
  for (const Vec3i mesh : mesh_ladder(workload.box, limits.pins)) {
    for (const int order : orders(limits.pins)) {
      const EwaldPlan plan = fitter.fit(mesh, order);
      if (!best || estimated_error(workload, plan) < 0.9 * estimated_error(workload, *best)) {
        best = plan;
      }
    }
  }
  return best.value();
}

void check_pins(const PlanPins& pins, const Workload& workload) {
  if (workload.box.is_open() && pins != PlanPins{}) {
    throw SettingError("compute.ewald", "open space has no Ewald sum to pin; remove this key");
  }
  const double radius = workload.radius;
  if (pins.shape && (*pins.shape < kLeastShape || *pins.shape > kGreatestShape)) {
    throw SettingError("compute.ewald.shape",
                       fmt::format("must be from {} to {}", kLeastShape, kGreatestShape));
  }
  const double shortest = radius * shortest_usable_cutoff(pins.shape.value_or(kLeastShape));
  if (pins.cutoff && *pins.cutoff < shortest * (1 - 1e-12)) {
    throw SettingError("compute.ewald.cutoff",
                       fmt::format("must be at least {:.4g} for these particles{}",
                                   shortest * 1.0005, pins.shape ? " and this shape" : ""));
  }
  if (const auto mesh = pins.mesh;
      mesh && (std::min({mesh->x, mesh->y, mesh->z}) < kSmallestMesh ||
               static_cast<double>(mesh->x) * mesh->y * mesh->z > kMostMeshPoints)) {
    throw SettingError("compute.ewald.mesh",
                       fmt::format("must have at least {} points a side and at most {:g} in all",
                                   kSmallestMesh, kMostMeshPoints));
  }
}

}  // namespace perrin
