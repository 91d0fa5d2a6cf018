#include "app/analysis/pair_distribution.hpp"

#include <tbb/combinable.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "core/math/cell_grid.hpp"
#include "core/math/site.hpp"

namespace perrin {
namespace {

/// The particles in the order of their cells, moved into the box.
struct Sorted {
  struct Particle {
    Vec3d position;
    Vec3i cell;
    int group;
  };

  std::vector<Particle> particles;
  std::vector<int> starts;
};

Sorted sort_into_cells(const Box& box, const CellGrid& grid, std::span<const Vec3d> positions,
                       const Groups& groups) {
  const auto site_of = [&](Vec3d position) {
    return Site<double>::at(box.fractional(position), 0);
  };
  Sorted sorted{std::vector<Sorted::Particle>(positions.size()),
                std::vector<int>(grid.count() + 1)};
  for (const Vec3d position : positions) {
    ++sorted.starts[grid.index(site_of(position).cell(grid.cells))];
  }
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Site<double> site = site_of(positions[i]);
    const Vec3i cell = site.cell(grid.cells);
    sorted.particles[--sorted.starts[grid.index(cell)]] = {box.cartesian(site.fraction()), cell,
                                                           groups.of(i)};
  }
  return sorted;
}

}  // namespace

PairDistribution::PairDistribution(double range, int bins, std::span<const int> type_of,
                                   std::size_t types)
    : range_(range), bins_(bins), groups_(type_of, types), average_(groups_, bins) {}

std::vector<std::uint64_t> PairDistribution::count_pairs(const Box& box,
                                                         std::span<const Vec3d> positions) const {
  const CellGrid grid = CellGrid::covering(box, range_, groups_.particles());
  const Sorted sorted = sort_into_cells(box, grid, positions, groups_);
  const int groups = groups_.size();
  const double bins_per_length = bins_ / range_;

  using Histogram = std::vector<std::uint64_t>;
  Histogram total(static_cast<std::size_t>(groups) * groups * bins_);
  tbb::combinable<Histogram> parts([&] { return total; });
  tbb::parallel_for(0, static_cast<int>(positions.size()), [&](int i) {
    const Sorted::Particle& one = sorted.particles[i];
    Histogram& counts = parts.local();
    grid.for_each_run(one.cell, sorted.starts.data(), [&](int begin, int end, Vec3i image) {
      const Vec3d centre = one.position - box.cartesian(image.as<double>());
      for (int j = std::max(begin, i + 1); j < end; ++j) {
        const Sorted::Particle& other = sorted.particles[j];
        const Vec3d apart = other.position - centre;
        const double squared = dot(apart, apart);
        if (squared >= range_ * range_) continue;
        const int bin = std::min(bins_ - 1, static_cast<int>(std::sqrt(squared) * bins_per_length));
        ++counts[(one.group * groups + other.group) * bins_ + bin];
      }
    });
  });
  parts.combine_each([&](const Histogram& part) {
    std::ranges::transform(total, part, total.begin(), std::plus());
  });
  return total;
}

void PairDistribution::add(const Box& box, std::span<const Vec3d> positions) {
  if (positions.size() < 2) return;
  const std::vector<std::uint64_t> counts = count_pairs(box.reduced(), positions);
  const auto found = [&](int first, int second, int bin) {
    return static_cast<double>(counts[(first * groups_.size() + second) * bins_ + bin]);
  };
  const auto pairs_among = [](double particles) { return particles * (particles - 1) / 2; };

  average_.start_frame();
  const double width = range_ / bins_;
  for (int bin = 0; bin < bins_; ++bin) {
    const double share_of_box = 4 * std::numbers::pi / 3 * std::pow(width, 3) *
                                (std::pow(bin + 1, 3) - std::pow(bin, 3)) / box.volume();
    double total = 0;
    for (int a = 0; a < groups_.size(); ++a) {
      for (int b = a; b < groups_.size(); ++b) {
        const double count = a == b ? found(a, a, bin) : found(a, b, bin) + found(b, a, bin);
        const double pairs =
            a == b ? pairs_among(groups_.count(a)) : groups_.count(a) * groups_.count(b);
        total += count;
        if (pairs > 0) average_.add_partial(bin, a, b, count / (pairs * share_of_box));
      }
    }
    average_.add(bin, (bin + 0.5) * width,
                 total / (pairs_among(groups_.particles()) * share_of_box));
  }
}

}  // namespace perrin
