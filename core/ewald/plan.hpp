#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "core/math/vec3.hpp"

namespace perrin {

enum class Precision { kSingle, kDouble };

constexpr int bytes_of(Precision precision) { return precision == Precision::kSingle ? 4 : 8; }

/// Whether B-spline weights are kept between uses or computed again each time.
enum class Interpolation { kStored, kOnTheFly };

/// How one Ewald sum is split and discretised. Without a mesh the near half is the whole sum, and
/// the shape and order are 0; in open space its cutoff is also infinite.
struct EwaldPlan {
  double cutoff = 0;  ///< r_c, in the user's length unit
  double shape = 0;   ///< c of the Kaiser-Bessel window
  Vec3i mesh{};
  int order = 0;  ///< of the B-splines: 4, 6 or 8
  Interpolation interpolation = Interpolation::kStored;
  Precision precision = Precision::kSingle;
  int columns_at_once = 16;  ///< of a block; fewer need less memory
  double skin = 0;  ///< by which the list of pairs outreaches the cutoff, so that it can be reused

  [[nodiscard]] bool has_mesh() const { return order > 0; }
  [[nodiscard]] bool is_direct() const { return std::isinf(cutoff); }
  bool operator==(const EwaldPlan&) const = default;
};

/// In a few words, for messages.
std::string describe(const EwaldPlan& plan);

/// The parts of a plan that the user has fixed.
struct PlanPins {
  std::optional<double> cutoff;
  std::optional<double> shape;
  std::optional<Vec3i> mesh;
  std::optional<int> order;
  std::optional<Interpolation> interpolation;

  bool operator==(const PlanPins&) const = default;
};

}  // namespace perrin
