#include "core/dynamics/shear.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace perrin {
namespace {

int vector_along_x(const Box& box) {
  constexpr double kRounding = 1e-12;
  for (int row = 0; row < 3; ++row) {
    const Vec3d v = box.vectors()[row];
    if (std::hypot(v.y, v.z) <= kRounding * std::abs(v.x)) return row;
  }
  return -1;
}

/// The same lattice, by the vectors that are shortest when seen along x.
Box squared_up(const Box& box, int along_x) {
  Basis<double> seen = box.vectors();
  for (int row = 0; row < 3; ++row) {
    seen[row] = row == along_x ? Vec3d{seen[row].x, 0, 0} : Vec3d{0, seen[row].y, seen[row].z};
  }
  const Box shadow(seen);
  Basis<double> vectors = shadow.reduced().vectors();
  for (int row = 0; row < 3; ++row) {
    const Vec3d n = shadow.fractional(vectors[row]);
    vectors[row].x = box.cartesian({std::rint(n.x), std::rint(n.y), std::rint(n.z)}).x;
  }
  return Box(vectors);
}

}  // namespace

Shear::Shear(const Box& start, const SimulationSettings& settings)
    : start_(start), strain_in_step_(settings.flow.shear_rate * settings.dt) {
  if (strain_in_step_ == 0 || start.is_open()) return;
  for (const Force& force : settings.forces) {
    if (const auto* trap = std::get_if<Trap>(&force.law); trap != nullptr && trap->center) {
      throw SettingError("forces." + force.name + ".center",
                         "under shear the images of a centre slide away; leave it out, so that "
                         "each particle is held where it starts, or use box: open");
    }
  }
  if (vector_along_x(start_) < 0) start_ = start.reduced();
  along_x_ = vector_along_x(start_);
  if (along_x_ < 0) {
    throw SettingError("flow.shear_rate",
                       "the flow is along x, and the box has no lattice vector along x for its "
                       "images to slide on; turn the box and the particles");
  }
  start_ = squared_up(start_, along_x_);
}

Box Shear::box_at(std::uint64_t step) const {
  if (!tilts_box()) return start_;
  Basis<double> vectors = start_.vectors();
  for (int row = 0; row < 3; ++row) {
    if (row == along_x_) continue;
    Vec3d& v = vectors[row];
    v.x = std::remainder(v.x + strain_in(step) * v.y, vectors[along_x_].x);
  }
  return Box(vectors);
}

Box Shear::tilted(Vec3d tilts) const {
  if (!tilts_box()) return start_;
  Basis<double> vectors = box_at(0).vectors();
  for (int row = 0; row < 3; ++row) {
    if (vectors[row].y != 0) vectors[row].x = tilts[row] * vectors[along_x_].x;
  }
  return Box(vectors);
}

Box Shear::most_tilted() const {
  // Only the width along the flow changes. These give any two vectors every pair of signs.
  const std::array corners{tilted({0.5, 0.5, 0.5}), tilted({-0.5, 0.5, 0.5}),
                           tilted({0.5, -0.5, 0.5}), tilted({0.5, 0.5, -0.5}),
                           tilted({-0.5, -0.5, -0.5})};
  return std::ranges::max(corners, {},
                          [&](const Box& box) { return norm(box.reciprocal()[along_x_]); });
}

Box Shear::upright() const { return tilted({}); }

}  // namespace perrin
