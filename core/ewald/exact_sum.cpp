#include "core/ewald/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "core/ewald/exact_parts.hpp"

namespace perrin {
namespace {

using exact::Problem;
using exact::Split;

/// What both halves leave out of one pair's mobility, over exp(-decay^2).
double truncation_prefactor(const Box& box, const Split& split) {
  const double faxen = 1 + split.wave_cutoff() * split.wave_cutoff() / 3;
  // Across a thin box the tails are not the integrals of open space: many images share the real
  // one, and few modes carry the whole of the other.
  double thinness = 1;
  for (int axis = 0; axis < 3; ++axis) thinness *= 1 + 1 / (split.xi() * box.widths()[axis]);
  return split.xi() * (1 + split.decay) * faxen * thinness;
}

/// Lets the errors of all N sources add up, as they do for equal forces on a cluster or a lattice.
Split split_at(double cutoff, const Problem& problem, double accuracy) {
  constexpr double kLeastExponent = 6;  // the estimate is asymptotic
  constexpr double kMostExponent = 37;  // exp(-37) is below rounding
  const double sources = static_cast<double>(problem.count()) + 10;
  Split split{cutoff, 4};
  for (int pass = 0; pass < 4; ++pass) {
    const double exponent = std::log(sources * truncation_prefactor(problem.box, split) / accuracy);
    split.decay = std::sqrt(std::clamp(exponent, kLeastExponent, kMostExponent));
  }
  return split;
}

Split cheapest_split(const Problem& problem, double accuracy) {
  constexpr double kStep = 1.06;
  const double longest = norm(problem.box.lengths());
  const int steps = static_cast<int>(std::log(std::max(1.0, 2 * longest)) / std::log(kStep));
  Split best{};
  double least_cost = std::numeric_limits<double>::infinity();
  for (int step = 0; step <= steps; ++step) {
    const Split split = split_at(2 * std::pow(kStep, step), problem, accuracy);
    const double cost = near_cost(problem, split) + wave_cost(problem, split);
    if (cost < least_cost) {
      least_cost = cost;
      best = split;
    }
  }
  return best;
}

void check_arguments(const Problem& problem, double accuracy) {
  if (!(accuracy > 0)) throw std::invalid_argument("exact sum: the accuracy must be positive");
  const auto is_particle = [&](int i) {
    return i >= 0 && static_cast<std::size_t>(i) < problem.count();
  };
  if (!std::all_of(problem.targets.begin(), problem.targets.end(), is_particle)) {
    throw std::invalid_argument("exact sum: a target is not one of the particles");
  }
  if (problem.forces.size() % problem.count() != 0) {
    throw std::invalid_argument("exact sum: the forces are not whole columns");
  }
  for (const Vec3d position : problem.given_positions) {
    if (!std::isfinite(dot(position, position))) {
      throw std::invalid_argument("exact sum: a position is not finite");
    }
  }
}

}  // namespace

std::vector<Vec3d> exact_velocities(const Box& box, double radius, std::span<const Vec3d> positions,
                                    std::span<const Vec3d> forces, std::span<const int> targets,
                                    double accuracy) {
  if (targets.empty() || forces.empty()) return {};
  const Problem problem{box.reduced().scaled(1 / radius), radius, positions, forces, targets};
  check_arguments(problem, accuracy);
  const Split split = cheapest_split(problem, accuracy);
  std::vector<Vec3d> velocities = near_half(problem, split);
  const std::vector<Vec3d> wave = wave_half(problem, split);
  for (std::size_t i = 0; i < wave.size(); ++i) velocities[i] += wave[i];
  return velocities;
}

}  // namespace perrin
