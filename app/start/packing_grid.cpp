#include "app/start/packing_grid.hpp"

#include <cmath>
#include <numeric>

namespace perrin::packing {
namespace {

constexpr int kMostLevels = 16;

/// The finest cells that are at least `least_width` wide and number at most `most`.
Vec3i choose_cells(const Box& box, double least_width, double most) {
  double width = std::max(least_width, std::cbrt(box.volume() / most));
  Vec3d cells{};
  do {
    for (int axis = 0; axis < 3; ++axis) {
      cells[axis] = std::max(1.0, std::floor(box.widths()[axis] / width));
    }
    width *= 1.1;
  } while (cells.x * cells.y * cells.z > most);
  return cells.as<int>();
}

Vec3d whole_part(Vec3d s) { return {std::floor(s.x), std::floor(s.y), std::floor(s.z)}; }

}  // namespace

std::size_t SphereGrid::Level::cell_at(Vec3d fraction) const {
  const Vec3d inside = fraction - whole_part(fraction);
  const auto along = [&](int axis) {
    return std::min(static_cast<int>(inside[axis] * cells[axis]), cells[axis] - 1);
  };
  return row(along(0), along(1)) + along(2);
}

SphereGrid::SphereGrid(const Box& box, const std::vector<Sphere>& spheres) : box_(box) {
  for (int axis = 0; axis < 3; ++axis) inverse_widths_[axis] = 1 / box.widths()[axis];
  starts_.resize(lay_out_levels(spheres) + 1);

  std::vector<std::size_t> cell_of(spheres.size());
#pragma omp parallel for if (spheres.size() >= kParallelFrom)
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    cell_of[i] = levels_[level_of(spheres[i].radius)].cell_at(box.fractional(spheres[i].position));
  }
  sort_by_cell(cell_of);

  spheres_ = permuted(spheres, order_);
#pragma omp parallel for if (spheres.size() >= kParallelFrom)
  for (Sphere& sphere : spheres_) {
    sphere.position -= box.cartesian(whole_part(box.fractional(sphere.position)));
  }
}

// Random probes wait mostly for memory. Most of them overlap a sphere in their own cell or the two
// beside it, so those are fetched for all probes together and tried first.
void SphereGrid::keep_clear(std::span<const Sphere> probes, std::vector<int>& chosen) const {
  if (spheres_.empty()) return;
  std::vector<std::size_t> homes(probes.size());
  for (const int i : chosen) {
    const std::size_t cell = levels_.back().cell_at(box_.fractional(probes[i].position));
    homes[i] = std::max<std::size_t>(cell, 1) - 1;
    __builtin_prefetch(&starts_[homes[i]]);
  }
  for (const int i : chosen) {
    __builtin_prefetch(spheres_.data() + starts_[homes[i]]);
    __builtin_prefetch(spheres_.data() + starts_[homes[i] + 1]);
  }
  std::erase_if(chosen, [&](int i) {
    bool overlaps = false;
    const int end = starts_[std::min(homes[i] + 3, starts_.size() - 1)];
    for (int j = starts_[homes[i]]; j < end; ++j) {
      const Vec3d d = spheres_[j].position - probes[i].position;
      const double touching = spheres_[j].radius + probes[i].radius;
      overlaps |= dot(d, d) < touching * touching;
    }
    return overlaps;
  });
  std::erase_if(chosen,
                [&](int i) { return find_near(probes[i], 1, [](int, Vec3i) { return true; }); });
}

std::size_t SphereGrid::level_of(double radius) const {
  if (2 * radius > largest_radius_) return 0;
  return std::min(std::ilogb(largest_radius_ / radius), kMostLevels - 1);
}

/// Returns the number of cells in all.
std::size_t SphereGrid::lay_out_levels(const std::vector<Sphere>& spheres) {
  for (const Sphere& sphere : spheres) largest_radius_ = std::max(largest_radius_, sphere.radius);
  for (const Sphere& sphere : spheres) {
    const std::size_t index = level_of(sphere.radius);
    if (index >= levels_.size()) levels_.resize(index + 1);
    levels_[index].largest_radius = std::max(levels_[index].largest_radius, sphere.radius);
    ++levels_[index].sphere_count;
  }
  std::size_t cells = 0;
  for (Level& level : levels_) {
    if (level.sphere_count == 0) continue;
    level.cells =
        choose_cells(box_, 2 * level.largest_radius, static_cast<double>(level.sphere_count));
    level.first_cell = cells;
    cells = level.row(level.cells.x, 0);
  }
  return cells;
}

void SphereGrid::sort_by_cell(const std::vector<std::size_t>& cell_of) {
  const std::size_t count = cell_of.size();
  std::vector<int> slot(count);
#pragma omp parallel for if (count >= kParallelFrom)
  for (std::size_t i = 0; i < count; ++i) {
#pragma omp atomic capture
    slot[i] = starts_[cell_of[i] + 1]++;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(count);
#pragma omp parallel for if (count >= kParallelFrom)
  for (std::size_t i = 0; i < count; ++i)
    order_[starts_[cell_of[i]] + slot[i]] = static_cast<int>(i);

  // The threads took their slots in any order.
#pragma omp parallel for if (count >= kParallelFrom)
  for (std::size_t end = 1; end < starts_.size(); ++end) {
    if (starts_[end] - starts_[end - 1] < 2) continue;
    std::sort(order_.begin() + starts_[end - 1], order_.begin() + starts_[end]);
  }
}

NeighbourList::NeighbourList(const Box& box, const SphereGrid& grid, double scale)
    : blocks_((grid.spheres().size() + kBlockSize - 1) / kBlockSize) {
  for (int code = 0; code < kImages; ++code) {
    shifts_[code] =
        box.cartesian(Vec3i{code / 25 - 2, code / 5 % 5 - 2, code % 5 - 2}.as<double>());
  }
  const std::vector<Sphere>& spheres = grid.spheres();
#pragma omp parallel for schedule(dynamic) if (spheres.size() >= kParallelFrom)
  for (std::size_t first = 0; first < spheres.size(); first += kBlockSize) {
    Block block;
    for (std::size_t i = first; i < std::min(first + kBlockSize, spheres.size()); ++i) {
      grid.find_near(spheres[i], scale, [&](int j, Vec3i image) {
        if (static_cast<std::size_t>(j) != i) {
          block.indices.push_back(j);
          block.images.push_back(25 * (image.x + 2) + 5 * (image.y + 2) + image.z + 2);
        }
        return false;
      });
      block.starts.push_back(block.indices.size());
    }
    blocks_[first / kBlockSize] = block;  // a copy has no spare capacity
  }
}

}  // namespace perrin::packing
