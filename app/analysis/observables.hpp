#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "app/analysis/chain_sizes.hpp"
#include "app/analysis/estimate.hpp"
#include "app/analysis/saved.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// -(N kT I + sum of r F) / V, so that a pressure is negative. It has no part from stresslets.
Symmetric particle_stress(const Symmetric& virial, const Box& box, std::size_t particles,
                          double kT);

/// The energies, the stress and the sizes of chains. Open space has the virial for a stress.
class Observables {
 public:
  explicit Observables(const System& system);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// One value for each name.
  [[nodiscard]] std::vector<double> measure(Simulation& simulation, double kT) const;

 private:
  std::size_t particles_;
  ChainSizes sizes_;
  std::vector<std::string> names_;
};

struct Average : Estimate {
  std::string name;
};

/// The means of observables over a stage.
class TimeAverages {
 public:
  TimeAverages(std::span<const std::string> names, std::uint64_t steps);

  /// Step 0 does not count, since it is the work of what came before.
  void add(std::uint64_t step, std::span<const double> values);
  /// None if nothing counted.
  [[nodiscard]] std::vector<Average> result() const;

  [[nodiscard]] Saved save() const;
  void restore(const Saved& saved);

 private:
  std::span<const std::string> names_;
  std::uint64_t steps_;
  std::vector<std::vector<BlockSum>> blocks_;  ///< by name
};

}  // namespace perrin
