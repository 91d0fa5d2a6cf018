#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/math/box.hpp"

namespace perrin::packing {

/// Shorter loops are not worth waking the threads for.
constexpr std::size_t kParallelFrom = 4096;

struct Sphere {
  Vec3d position;
  double radius;
};

/// `values`, rearranged so that element i is values[order[i]].
template <class T>
std::vector<T> permuted(const std::vector<T>& values, std::span<const int> order) {
  std::vector<T> result(order.size());
#pragma omp parallel for if (order.size() >= kParallelFrom)
  for (std::size_t i = 0; i < order.size(); ++i) result[i] = values[order[i]];
  return result;
}

/// Spheres wrapped into a reduced box and sorted by cell. Each octave of radii has cells of its
/// own, so that a few large spheres do not slow the search among many small ones, and there are no
/// more cells than spheres.
class SphereGrid {
 public:
  SphereGrid(const Box& box, const std::vector<Sphere>& spheres);

  [[nodiscard]] const std::vector<Sphere>& spheres() const { return spheres_; }
  /// For each of spheres(), its index in what was given.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }

  /// Calls `visit(index, image)` for each periodic image of a sphere that is nearer to `probe` than
  /// `scale` times the sum of their radii. Stops and returns true as soon as `visit` does.
  template <class Visit>
  bool find_near(const Sphere& probe, double scale, const Visit& visit) const;

  /// Removes from `chosen` the indices of those `probes` that overlap a sphere.
  void keep_clear(std::span<const Sphere> probes, std::vector<int>& chosen) const;

 private:
  struct Level {
    double largest_radius = 0;
    std::size_t sphere_count = 0;
    Vec3i cells{};
    std::size_t first_cell = 0;

    [[nodiscard]] std::size_t row(int x, int y) const {
      return first_cell + (static_cast<std::size_t>(x) * cells.y + y) * cells.z;
    }
    [[nodiscard]] std::size_t cell_at(Vec3d fraction) const;
  };

  /// A cell along one axis of the endless lattice.
  struct Cursor {
    Cursor(int unwrapped, int cells) : cell(unwrapped) {
      for (; cell < 0; cell += cells) --image;
      for (; cell >= cells; cell -= cells) ++image;
    }
    int cell;
    int image = 0;
  };

  static int floor_to_int(double x) {
    const int truncated = static_cast<int>(x);
    return truncated - static_cast<int>(x < truncated);
  }

  [[nodiscard]] std::size_t level_of(double radius) const;
  std::size_t lay_out_levels(const std::vector<Sphere>& spheres);
  void sort_by_cell(const std::vector<std::size_t>& cell_of);

  Box box_;
  Vec3d inverse_widths_{};
  double largest_radius_ = 0;
  std::vector<Level> levels_;
  std::vector<int> starts_;
  std::vector<int> order_;
  std::vector<Sphere> spheres_;
};

template <class Visit>
bool SphereGrid::find_near(const Sphere& probe, double scale, const Visit& visit) const {
  const Vec3d s = box_.fractional(probe.position);
  const auto search_run = [&](std::size_t first_cell, int cells, Vec3i image) {
    const Vec3d centre = probe.position - box_.cartesian(image.as<double>());
    for (int j = starts_[first_cell], end = starts_[first_cell + cells]; j < end; ++j) {
      const Vec3d d = spheres_[j].position - centre;
      const double reach = scale * (probe.radius + spheres_[j].radius);
      if (dot(d, d) < reach * reach && visit(j, image)) return true;
    }
    return false;
  };
  for (const Level& level : levels_) {
    if (level.sphere_count == 0) continue;
    const Vec3d reach = scale * (probe.radius + level.largest_radius) * inverse_widths_;
    const auto cell_at = [&](Vec3d at) {
      return Vec3i{floor_to_int(at.x * level.cells.x), floor_to_int(at.y * level.cells.y),
                   floor_to_int(at.z * level.cells.z)};
    };
    const Vec3i low = cell_at(s - reach);
    const Vec3i high = cell_at(s + reach);
    for (int i = low.x; i <= high.x; ++i) {
      const Cursor x(i, level.cells.x);
      for (int j = low.y; j <= high.y; ++j) {
        const Cursor y(j, level.cells.y);
        for (int k = low.z; k <= high.z;) {
          const Cursor z(k, level.cells.z);
          const int run = std::min(high.z - k + 1, level.cells.z - z.cell);
          if (search_run(level.row(x.cell, y.cell) + z.cell, run, {x.image, y.image, z.image})) {
            return true;
          }
          k += run;
        }
      }
    }
  }
  return false;
}

/// For each sphere of a grid, the images of other spheres that are nearer than `scale` times the
/// sum of the radii. `scale` is at most 1.4, and no sphere may be wider than a lattice vector.
class NeighbourList {
 public:
  NeighbourList(const Box& box, const SphereGrid& grid, double scale);

  /// Calls `visit(index, shift)`; the neighbour is at its position plus `shift`.
  template <class Visit>
  void for_each(std::size_t sphere, const Visit& visit) const {
    const Block& block = blocks_[sphere / kBlockSize];
    const std::size_t row = sphere % kBlockSize;
    for (std::size_t n = block.starts[row]; n < block.starts[row + 1]; ++n) {
      visit(block.indices[n], shifts_[block.images[n]]);
    }
  }

 private:
  static constexpr std::size_t kBlockSize = 1024;
  /// A reduced box is at least 1 / sqrt(2) of its shortest vector wide, so images run from -2 to 2.
  static constexpr int kImages = 5 * 5 * 5;

  struct Block {
    std::vector<std::uint32_t> starts{0};
    std::vector<int> indices;
    std::vector<std::uint8_t> images;
  };

  std::vector<Block> blocks_;
  std::array<Vec3d, kImages> shifts_{};
};

}  // namespace perrin::packing
