#include "core/balance/crowding.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

#include "core/math/site.hpp"

namespace perrin {
namespace {

constexpr std::size_t kSampleSize = 30000;

/// Ordered pairs of different sites that share a cell.
double pairs_in_cells(const std::vector<Site<float>>& sites, Vec3i cells) {
  std::vector<std::int64_t> keys;
  keys.reserve(sites.size());
  for (const auto& site : sites) {
    const auto [x, y, z] = site.cell(cells).as<std::int64_t>();
    keys.push_back((x * cells.y + y) * cells.z + z);
  }
  std::ranges::sort(keys);
  double pairs = 0;
  for (std::size_t i = 0, first = 0; i < keys.size(); ++i) {
    if (keys[i] != keys[first]) first = i;
    pairs += 2.0 * static_cast<double>(i - first);
  }
  return pairs;
}

}  // namespace

Crowding::Crowding(const Box& box, double radius, std::span<const Vec3d> positions)
    : mean_(static_cast<double>(positions.size()) * std::pow(radius, 3) / box.volume()) {
  if (box.is_open()) return;
  // The sample is drawn at random, since a file's order often follows space.
  const double share = std::min(1.0, kSampleSize / static_cast<double>(positions.size()));
  std::vector<Site<float>> sample;
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same sample every time
  std::geometric_distribution<std::size_t> gap(std::min(share, 1 - 1e-9));
  for (std::size_t i = gap(random); i < positions.size(); i += 1 + gap(random)) {
    sample.push_back(Site<float>::at(box.fractional(positions[i]), 0));
  }

  const Vec3d widths = 1 / radius * box.widths();
  for (int level = 0; level < 40; ++level) {
    Vec3i cells{};
    for (int axis = 0; axis < 3; ++axis) {
      const double fitting = std::ldexp(widths[axis] / kSmallestCell, -level);
      cells[axis] = static_cast<int>(std::clamp(std::round(fitting), 1.0, 1e6));
    }
    const double count = static_cast<double>(cells.x) * cells.y * cells.z;
    // An even sample of n has n^2 / count such pairs; one standard error is taken off the excess.
    const double pairs = pairs_in_cells(sample, cells);
    const double even = std::pow(static_cast<double>(sample.size()), 2) / count;
    const double excess = (pairs - std::sqrt(2 * pairs)) / even;
    by_cell_size_.push_back(mean_ * std::max(1.0, excess));
    if (count == 1 || (excess < 1.05 && even > 400)) break;
  }
}

double Crowding::within(double distance) const {
  if (by_cell_size_.empty()) return mean_;
  // Pairs in a cube are as far apart, on average, as a sphere's points are from its centre when
  // the cube's edge is 1.13 times the sphere's radius.
  const double level = std::max(0.0, std::log2(1.13 * distance / kSmallestCell));
  const auto at = [&](std::size_t i) {
    return i < by_cell_size_.size() ? by_cell_size_[i] : mean_;
  };
  const auto below = static_cast<std::size_t>(level);
  return at(below) * std::pow(at(below + 1) / at(below), level - std::floor(level));
}

}  // namespace perrin
