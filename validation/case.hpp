#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "app/analysis/transport.hpp"
#include "core/dynamics/system.hpp"
#include "core/math/symmetric.hpp"
#include "validation/findings.hpp"

namespace perrin::validation {

/// How much work a suite does.
struct Effort {
  bool full = false;
  double length = 1;  ///< of each run, as a share of the usual; the bands widen to match

  template <class T>
  [[nodiscard]] T pick(T quick, T in_full) const {
    return full ? in_full : quick;
  }
  /// A number of steps or of runs, in proportion to the length.
  [[nodiscard]] int count(double quick, double in_full) const {
    return std::max(1, static_cast<int>(std::lround(length * pick(quick, in_full))));
  }
};

/// Series of samples in order of time, by name.
using Samples = std::map<std::string, std::vector<double>>;

struct Frame {
  std::span<const Vec3d> positions;
  double potential_energy = 0;
  Symmetric virial{};
};

/// Sees frames of one run's last stage, from its step 0 on, and takes samples.
using Probe = std::function<void(const Frame&, Samples&)>;

/// A configuration, and what to watch while it runs.
struct Experiment {
  std::string name;
  std::string yaml;
  int replicas = 1;  ///< independent runs
  int observe_every = 0;
  std::function<Probe(const System& start)> make_probe = {};
  /// Moves the particles before the run, as a start file would.
  std::function<void(System& start, std::uint64_t seed)> prepare = {};
};

/// What the last stages of an experiment's replicas gave, one after another.
struct Readings {
  Samples samples;
  std::vector<Diffusion> summaries;
  double tolerance = 0;  ///< of the mobility; 0 without hydrodynamics
  double electrostatic_tolerance = 0;

  /// Empty if the runs were too short to give any.
  [[nodiscard]] std::span<const double> series(const std::string& name) const {
    const auto found = samples.find(name);
    return found == samples.end() ? std::span<const double>{} : found->second;
  }
  [[nodiscard]] Measurement mean(const std::string& name) const { return mean_of(series(name)); }
};

/// By the experiments' names.
using Results = std::map<std::string, Readings>;

/// A physical question with a known answer.
struct Case {
  std::string_view name, title, description;
  std::vector<Experiment> (*design)(const Effort&);
  Findings (*judge)(const Effort&, const Results&);
};

extern const Case kFreeDiffusion, kBoxSize, kOblongBox, kPairCorrelation, kLongTime, kCholesky,
    kWindow, kTrap, kContactValue, kLatticeSettling, kHardSphereSettling, kMixture, kOpenPair,
    kMadelung, kFourBeads, kZimm, kDumbbellStress;

}  // namespace perrin::validation
