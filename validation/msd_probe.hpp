#pragma once

#include <deque>
#include <string>
#include <vector>

#include "validation/case.hpp"

namespace perrin::validation {

/// The slope of the mean-square displacement between two lag times, over 6. From lag 0 that is
/// MSD / 6t.
struct Slope {
  double from, to;

  [[nodiscard]] std::string name() const;
};

inline const std::string kEnergy = "U/NkT";

/// Samples slopes, under their names, and the energy of a particle at kT = 1.
///
/// Displacements from overlapping time origins are strongly correlated. So each sample holds only
/// what the newest interval adds to them. For free diffusion such samples are uncorrelated at any
/// lag, and among colliding spheres nearly so: a run of a few lags then has an honest error.
class MsdProbe {
 public:
  /// The lags are whole multiples of `interval`, the time between frames.
  MsdProbe(double interval, std::vector<Slope> slopes);

  void operator()(const Frame& frame, Samples& samples);

 private:
  [[nodiscard]] std::size_t frames_in(double time) const;
  [[nodiscard]] double growth_at(std::size_t lag) const;

  double interval_;
  std::vector<Slope> slopes_;
  std::size_t longest_lag_ = 0;
  std::deque<std::vector<Vec3d>> history_;  ///< the newest first
};

}  // namespace perrin::validation
