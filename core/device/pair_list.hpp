#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

// Lists of neighbours. Lengths are in radii.
namespace perrin {

/// A device's own list, which only that device can read.
class PairList {
 public:
  PairList() = default;
  PairList(const PairList&) = delete;
  PairList& operator=(const PairList&) = delete;
  virtual ~PairList() = default;
};

/// A row's pairs at this number density, the particle itself included.
inline double mean_row(double range, double density) {
  return 1 + density * 4 / 3 * std::numbers::pi * range * range * range;
}

/// What few rows of an even suspension exceed.
inline int usual_longest_row(double mean) {
  return static_cast<int>(std::min(mean + 3 * std::sqrt(mean) + 2, 1e9));
}

/// How far the farthest of some particles goes, if each diffuses by `motion` along each axis.
inline double farthest_motion(double motion, int particles) {
  return motion * std::sqrt(2 * std::log(particles) + 3.2);
}

/// How many sets of positions, `motion` apart, a list serves. It reaches `skin` further than it
/// must, and so lasts until some particle has gone half of that.
inline double list_lifetime(double skin, double motion, int particles) {
  return std::max(1.0, 0.5 + std::pow(skin / 2 / farthest_motion(motion, particles), 2));
}

}  // namespace perrin
