#include "core/ewald/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>

#include "core/ewald/exact_any.hpp"

namespace perrin {
namespace {

using exact::Problem;
using exact::Split;

constexpr int kCoherenceCells = 32;  ///< along each axis

/// What both halves leave out of one pair's mobility, over exp(-decay^2).
double truncation_prefactor(const Box& box, const Split& split) {
  const double faxen = 1 + split.wave_cutoff() * split.wave_cutoff() / 3;
  // Across a thin box the tails are not the integrals of open space: many images share the real
  // one, and few modes carry the whole of the other.
  double thinness = 1;
  for (int axis = 0; axis < 3; ++axis) thinness *= 1 + 1 / (split.xi() * box.widths()[axis]);
  return split.xi() * (1 + split.decay) * faxen * thinness;
}

/// How many rms forces can add their errors in step, in the worst column: N for a tight cluster,
/// but only a multiple of sqrt(N) for random forces on a uniform system. By Cauchy-Schwarz it
/// follows the root sum of squares of the forces on cells that are finer than the shortest wave.
/// Particles that crowd a cell count in full, since their forces may differ on a finer scale.
double coherent_sources(const Problem& problem) {
  struct Cell {
    Vec3d force;
    double magnitudes;
    int count;
  };
  constexpr int kCells = kCoherenceCells * kCoherenceCells * kCoherenceCells;
  const auto count = static_cast<double>(problem.count());
  if (count < 1000) return count;  // nothing to gain
  double worst = 0;
  for (std::size_t column = 0; column < problem.columns(); ++column) {
    std::vector<Cell> cells(kCells);
    double force_squares = 0;
    for (std::size_t i = 0; i < problem.count(); ++i) {
      const Vec3d force = problem.forces[column * problem.count() + i];
      Cell& cell = cells[problem.cell_of(i, {kCoherenceCells, kCoherenceCells, kCoherenceCells})];
      cell.force += force;
      cell.magnitudes += norm(force);
      ++cell.count;
      force_squares += dot(force, force);
    }
    double cell_squares = force_squares;
    for (const Cell& cell : cells) {
      if (cell.count == 0) continue;
      const double crowding = std::max(0.0, 1 - 2 * count / kCells / cell.count);
      cell_squares +=
          std::max(dot(cell.force, cell.force), std::pow(crowding * cell.magnitudes, 2));
    }
    if (force_squares > 0) worst = std::max(worst, cell_squares / force_squares);
  }
  return std::min(count, 2 * std::sqrt(count * worst));
}

Split split_at(double cutoff, const Box& box, double pair_accuracy) {
  constexpr double kLeastExponent = 6;  // the estimate is asymptotic
  constexpr double kMostExponent = 37;  // exp(-37) is below rounding
  Split split{cutoff, 4};
  for (int pass = 0; pass < 4; ++pass) {
    const double exponent = std::log(truncation_prefactor(box, split) / pair_accuracy);
    split.decay = std::sqrt(std::clamp(exponent, kLeastExponent, kMostExponent));
  }
  return split;
}

void check_arguments(const Problem& problem, const Box& given_box, double accuracy) {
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
  given_box.require_within_reach(problem.given_positions);
}

}  // namespace

Split exact::split_for(double cutoff, const Box& box, double pair_accuracy) {
  return split_at(cutoff, box, pair_accuracy);
}

Split exact::cheapest_split(const Problem& problem, double accuracy, double least_cutoff,
                            double (*cost_of_near)(const Problem&, const Split&)) {
  constexpr double kStep = 1.06;
  const Vec3d lengths = problem.box.lengths();
  const double longest = std::max({lengths.x, lengths.y, lengths.z});
  const double coherent = coherent_sources(problem);
  const int steps =
      static_cast<int>(std::log(std::max(1.0, 8 * longest / least_cutoff)) / std::log(kStep));
  Split best{};
  double least_cost = std::numeric_limits<double>::infinity();
  for (int step = 0; step <= steps; ++step) {
    const double cutoff = least_cutoff * std::pow(kStep, step);
    Split split = split_at(cutoff, problem.box, accuracy / (coherent + 2));
    if (split.wave_cutoff() * longest / kCoherenceCells > std::numbers::pi) {
      split = split_at(cutoff, problem.box, accuracy / static_cast<double>(problem.count() + 2));
    }
    const double cost = cost_of_near(problem, split) + wave_cost(problem, split);
    if (cost < least_cost) {
      least_cost = cost;
      best = split;
    }
  }
  return best;
}

std::vector<Vec3d> exact_velocities(const Box& box, double radius, std::span<const Vec3d> positions,
                                    std::span<const Vec3d> forces, std::span<const int> targets,
                                    double accuracy) {
  if (targets.empty() || forces.empty()) return {};
  const Problem problem{box.reduced().scaled(1 / radius), radius, positions, forces, targets};
  check_arguments(problem, box, accuracy);
  const Split split = cheapest_split(problem, accuracy, 2, exact::near_cost);
  std::vector<Vec3d> velocities = near_half(problem, split);
  const std::vector<Vec3d> wave = wave_half(problem, split);
  for (std::size_t i = 0; i < wave.size(); ++i) velocities[i] += wave[i];
  return velocities;
}

std::vector<Vec3d> exact_sum(const Box& box, double unit, const Interaction& interaction,
                             std::span<const Vec3d> positions, std::span<const Vec3d> sources,
                             std::span<const int> targets, double accuracy) {
  if (!box.is_open() && interaction.form() == Form::kEqualSpheres) {
    return exact_velocities(box, unit, positions, sources, targets, accuracy);
  }
  if (targets.empty() || sources.empty()) return {};
  const Problem problem{box.reduced().scaled(1 / unit), unit, positions, sources, targets};
  check_arguments(problem, box, accuracy);
  return exact::any_sum(problem, interaction, accuracy);
}

}  // namespace perrin
