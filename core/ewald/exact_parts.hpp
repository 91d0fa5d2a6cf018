#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numbers>
#include <span>
#include <vector>

#include "core/math/box.hpp"

// Compiles a hot loop for wider vectors too; the loader picks the one that the processor has.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define PERRIN_EXACT_LOOP __attribute__((target_clones("fma", "default")))
#else
#define PERRIN_EXACT_LOOP
#endif

/// The two halves of the exact sum. Lengths are in radii and mobilities in 1 / (6 pi eta a).
namespace perrin::exact {

struct Problem {
  Box box;  ///< reduced
  double radius;
  std::span<const Vec3d> given_positions;
  std::span<const Vec3d> forces;
  std::span<const int> targets;

  [[nodiscard]] std::size_t count() const { return given_positions.size(); }
  [[nodiscard]] std::size_t columns() const { return forces.size() / count(); }

  /// In radii, and inside the box.
  [[nodiscard]] Vec3d position(std::size_t particle) const {
    const Vec3d scaled = (1 / radius) * given_positions[particle];
    const Vec3d s = box.fractional(scaled);
    return scaled - box.cartesian({std::floor(s.x), std::floor(s.y), std::floor(s.z)});
  }

  /// Its index in a grid of `counts` cells over the box, with the last axis running fastest.
  [[nodiscard]] int cell_of(std::size_t particle, Vec3i counts) const {
    const Vec3d s = box.fractional((1 / radius) * given_positions[particle]);
    int cell = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int along = static_cast<int>((s[axis] - std::floor(s[axis])) * counts[axis]);
      cell = cell * counts[axis] + std::min(along, counts[axis] - 1);
    }
    return cell;
  }
};

/// Hasimoto's split: the wave half is 6 pi (1 - k^2/3) (1 + q^2) exp(-q^2) (I - kk/k^2) / k^2 with
/// q = k / (2 xi), and the near half is the rest. Both stop where their Gaussian is exp(-decay^2).
struct Split {
  double cutoff;  ///< at least 2, so that every overlap belongs to the near half
  double decay;

  [[nodiscard]] double xi() const { return decay / cutoff; }
  [[nodiscard]] double wave_cutoff() const { return 2 * xi() * decay; }
  /// The Gaussian is exp(-moment k^2).
  [[nodiscard]] double moment() const { return 1 / (4 * xi() * xi()); }
  /// The wave half for points.
  [[nodiscard]] double stokeslet(double k_squared) const {
    const double q_squared = moment() * k_squared;
    return 6 * std::numbers::pi * (1 + q_squared) * std::exp(-q_squared) / k_squared;
  }
};

/// The split with this cutoff that leaves out less than `pair_accuracy` of any pair's mobility.
Split split_for(double cutoff, const Box& box, double pair_accuracy);

/// Each returns velocities as [K][targets].
std::vector<Vec3d> near_half(const Problem& problem, const Split& split);
std::vector<Vec3d> wave_half(const Problem& problem, const Split& split);

/// One mode of a column: what multiplies cos(k . x) and sin(k . x).
struct Amplitudes {
  Vec3d cosine, sine;
};

/// Turns the sources' amplitudes into the results', in place. Columns beyond the sources' start as
/// 0.
using Response = std::function<void(Vec3d k, std::span<Amplitudes> columns)>;

/// The sum of a response over all modes but k = 0, as [`results`][targets].
std::vector<Vec3d> wave_sum(const Problem& problem, const Split& split, std::size_t results,
                            const Response& response);

/// green (I - kk/k^2)
inline void drive_flow(Vec3d k, double green, Amplitudes& mode) {
  const Vec3d n = 1 / norm(k) * k;
  mode = {green * (mode.cosine - dot(mode.cosine, n) * n),
          green * (mode.sine - dot(mode.sine, n) * n)};
}

/// The quickest split with an rms error below `accuracy` times the rms force.
Split cheapest_split(const Problem& problem, double accuracy, double least_cutoff,
                     double (*cost_of_near)(const Problem&, const Split&));

/// Each estimates the time of its half on one core, in nanoseconds.
double near_cost(const Problem& problem, const Split& split);
double wave_cost(const Problem& problem, const Split& split);

/// Calls `add(first, last, sums)` in parallel on slices of [0, items), each with `size` sums of its
/// own, and adds those in order. The slices do not depend on the threads, so nor does the rounding.
template <class Add>
std::vector<Vec3d> sum_in_slices(std::size_t items, std::size_t size, const Add& add) {
  constexpr std::size_t kMostSlices = 64;
  constexpr std::size_t kMostSums = std::size_t{1} << 22;
  const std::size_t slices =
      std::clamp<std::size_t>(std::min(items / 2, kMostSums / (size + 1)), 1, kMostSlices);
  std::vector<std::vector<Vec3d>> sums(slices);
#pragma omp parallel for schedule(dynamic) if (slices > 1)
  for (std::size_t slice = 0; slice < slices; ++slice) {
    sums[slice].resize(size);
    add(items * slice / slices, items * (slice + 1) / slices, std::span(sums[slice]));
  }
  for (std::size_t slice = 1; slice < slices; ++slice) {
    for (std::size_t i = 0; i < size; ++i) sums[0][i] += sums[slice][i];
  }
  return std::move(sums[0]);
}

}  // namespace perrin::exact
