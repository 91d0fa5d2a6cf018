#pragma once

#include <cstdint>

#include "core/dynamics/simulation.hpp"

namespace perrin {

/// The most strain under one frozen mobility. Its pair terms lag by half of that on average.
inline constexpr double kMostStrainInWindow = 0.02;

/// The box of a run, which the flow u = rate y e_x carries along (Lees and Edwards 1972). Taking
/// whole lattice vectors along x from the other two keeps their tilts within a half at any strain.
/// Without flow, and in open space, every box below is the system's own.
class Shear {
 public:
  /// Throws SettingError if a box that is to tilt has no lattice vector along x, or a trap's
  /// centre.
  Shear(const Box& start, const SimulationSettings& settings);

  [[nodiscard]] bool tilts_box() const { return along_x_ >= 0; }
  [[nodiscard]] double strain_in(std::uint64_t steps) const {
    return strain_in_step_ * static_cast<double>(steps);
  }

  [[nodiscard]] Box box_at(std::uint64_t step) const;
  /// Has the longest edges and the least widths, so meshes and cells that suit it suit all.
  [[nodiscard]] Box most_tilted() const;
  /// Has the shortest edges.
  [[nodiscard]] Box upright() const;

 private:
  /// The lattice vectors that slide get these tilts, in lengths of the one along x.
  [[nodiscard]] Box tilted(Vec3d tilts) const;

  Box start_;
  double strain_in_step_;
  int along_x_ = -1;  ///< which lattice vector
};

}  // namespace perrin
