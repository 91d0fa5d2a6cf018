#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "app/analysis/estimate.hpp"
#include "app/analysis/msd.hpp"

// What a run finds out about the motion of its particles.
namespace perrin {

struct DiffusionCoefficient : Estimate {
  double corrected = 0;  ///< for an infinite box
};

/// A sixth of the slope of the mean-square displacement between two lag times.
struct LongTimeDiffusion : DiffusionCoefficient {
  double from = 0;
  double to = 0;
};

struct Transport {
  DiffusionCoefficient short_time;
  double single_sphere = 0;  ///< what theory gives for one sphere in the run's box
  std::optional<LongTimeDiffusion> long_time;
  std::string why_no_long_time;
  std::array<Estimate, 3> velocity;  ///< the mean, by axis
  std::vector<MsdPoint> msd;
};

struct TypeTransport : Transport {
  std::string name;
};

/// Over all particles, and for each type.
struct Diffusion : Transport {
  std::vector<TypeTransport> by_type;  ///< the types that have particles
  bool driven = false;                 ///< by a constant force. The MSD is then about the drift
};

}  // namespace perrin
