#include "core/kernels/sizes.hpp"

#include <algorithm>

#include "core/kernels/rpy_window.hpp"

namespace perrin {

Sizes::Sizes(std::span<const double> radii) : count_below_{0}, sums_below_{{0, 0, 0}} {
  std::vector<double> all(radii.begin(), radii.end());
  std::ranges::sort(all);
  const double usual = all[all.size() * 9 / 10];
  unit_ = *std::prev(std::ranges::upper_bound(all, 1.5 * usual));

  for (const double given : all) {
    const double a = given / unit_;
    if (sorted_.empty() || a != sorted_.back()) {
      sorted_.push_back(a);
      count_below_.push_back(count_below_.back());
      sums_below_.push_back(sums_below_.back());
    }
    ++count_below_.back();
    Sums& sums = sums_below_.back();
    sums = {sums.first + a, sums.second + a * a, sums.third + a * a * a};
  }
  std::ranges::transform(radii, all.begin(), [&](double given) { return given / unit_; });
  radii_ = std::make_shared<const std::vector<double>>(std::move(all));
}

double Sizes::largest_small(double cutoff, double shape) {
  return std::max(1.0, cutoff / shortest_proven_cutoff(shape));
}

Sizes::Census Sizes::census(double cutoff, double shape) const {
  const double limit = largest_small(cutoff, shape);
  const auto small = std::ranges::upper_bound(sorted_, limit) - sorted_.begin();
  const Sums& below = sums_below_[small];
  const Sums& all = sums_below_.back();
  const double large = count_below_.back() - count_below_[small];
  return {(below.second + large * limit * limit) / count_below_.back(), large,
          all.first - below.first, all.second - below.second, all.third - below.third};
}

}  // namespace perrin
