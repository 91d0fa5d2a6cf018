#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/ewald/plan.hpp"

namespace perrin {

inline constexpr double kTightestTolerance = 1e-8;
inline constexpr double kLoosestTolerance = 1e-2;
inline constexpr int kLongestWindow = 256;
inline constexpr int kMostGpus = 16;

struct Fluid {
  double viscosity = 0.05305164769729845;  ///< 1 / (6 pi): a unit sphere has unit mobility
  double kT = 1;
  std::optional<double> temperature = std::nullopt;  ///< in K, in a run with physical units
};

struct Flow {
  double shear_rate = 0;  ///< the velocity along x, over y
};

enum class HydrodynamicModel { kRpy, kNone };

/// How Brownian displacements are drawn.
enum class Sampler {
  kSplit,    ///< each Ewald half alone: Fourier space for one, Lanczos for the other
  kLanczos,  ///< block Lanczos on the whole operator
  kCholesky  ///< no mesh: the whole matrix and its factor, for small systems
};

struct HydrodynamicSettings {
  HydrodynamicModel model = HydrodynamicModel::kRpy;
  double tolerance = 1e-3;
  int window = 1;  ///< steps that share one mobility and one block of displacements
  Sampler sampler = Sampler::kSplit;
};

struct ElectrostaticSettings {
  double tolerance = 1e-3;
  std::optional<double> screening_length = std::nullopt;

  [[nodiscard]] double screening() const { return screening_length ? 1 / *screening_length : 0; }
};

enum class Placement { kCpu, kHybrid, kGpu };

/// An empty optional means `auto`.
struct ComputeSettings {
  std::optional<Placement> placement;
  std::optional<Precision> precision;
  std::optional<int> threads;
  std::vector<int> gpus{0};
  std::optional<std::size_t> memory_bytes;  ///< a cap on the device that holds the mesh
  bool reproducible = false;  ///< no choice depends on a clock, nor any sum on the order of work
  PlanPins product_pins;      ///< for M f
  PlanPins block_pins;        ///< for a window's displacements
};

}  // namespace perrin
