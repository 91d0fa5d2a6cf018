#include "app/start/packing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "app/start/packing_addition.hpp"
#include "app/start/packing_descent.hpp"
#include "core/errors.hpp"

namespace perrin {
namespace {

constexpr double kDensestFraction = 0.6;
constexpr double kDensestByAddition = 0.3;
/// Where denser packings start. Addition is still quick there, and evens out the density.
constexpr double kStartingFraction = 0.2;
/// Keeps rounding from turning contact into overlap, and a volume fraction of 0.6 into more.
constexpr double kSlack = 1 + 1e-8;

double volume_fraction(const Box& box, std::span<const double> radii) {
  double cubes = 0;
  for (const double radius : radii) cubes += radius * radius * radius;
  return 4 * std::numbers::pi / 3 * cubes / box.volume();
}

void check_radii(std::span<const double> radii) {
  for (const double radius : radii) {
    if (!std::isfinite(radius) || radius <= 0) {
      throw InputError(
          fmt::format("cannot pack a sphere of radius {}; give a positive radius", radius));
    }
  }
}

void check_room(const Box& reduced, std::span<const double> radii, double fraction) {
  if (fraction > kDensestFraction * kSlack) {
    throw InputError(fmt::format(
        "the spheres fill {:.8g} of the box, and random packing reaches {}; use a larger box or "
        "fewer particles, or give a start file",
        fraction, kDensestFraction));
  }
  const Vec3d lengths = reduced.lengths();
  const double period = std::min({lengths.x, lengths.y, lengths.z});
  const double diameter = 2 * *std::max_element(radii.begin(), radii.end());
  if (period < diameter) {
    throw InputError(fmt::format(
        "the box repeats every {:.6g}, so a sphere of diameter {:.6g} overlaps its own image; use "
        "a box at least one diameter long in every direction",
        period, diameter));
  }
}

std::vector<Vec3d> positions_inside(const Box& box, const packing::Arrangement& arrangement) {
  constexpr double kBelowOne = 1 - 4 * std::numeric_limits<double>::epsilon();
  std::vector<Vec3d> positions(arrangement.spheres.size());
#pragma omp parallel for if (positions.size() >= packing::kParallelFrom)
  for (std::size_t i = 0; i < positions.size(); ++i) {
    Vec3d s = box.fractional(arrangement.spheres[i].position);
    for (int axis = 0; axis < 3; ++axis)
      s[axis] = std::min(s[axis] - std::floor(s[axis]), kBelowOne);
    positions[arrangement.particles[i]] = box.cartesian(s);
  }
  return positions;
}

}  // namespace

std::vector<Vec3d> pack_at_random(const Box& box, std::span<const double> radii,
                                  std::uint64_t seed) {
  if (radii.empty()) return {};
  check_radii(radii);
  const Box reduced = box.reduced();
  const double fraction = volume_fraction(box, radii);
  check_room(reduced, radii, fraction);

  const bool is_dense = fraction > kDensestByAddition * kSlack;
  const double scale = is_dense ? std::cbrt(kStartingFraction / fraction) : kSlack;
  // A few spheres jam by bad luck and are cheap to try again; many jam only for want of room.
  const int attempts = static_cast<int>(std::clamp<std::size_t>(5000 / radii.size(), 1, 200));
  for (int attempt = 0; attempt < attempts; ++attempt) {
    packing::Arrangement arrangement = packing::add_at_random(reduced, radii, scale, seed, attempt);
    if (is_dense) {
      for (packing::Sphere& sphere : arrangement.spheres) sphere.radius *= kSlack / scale;
      arrangement.may_overlap = true;
    }
    if (!arrangement.may_overlap || packing::push_apart(reduced, arrangement)) {
      return positions_inside(box, arrangement);
    }
  }
  throw InputError(fmt::format(
      "{} spheres jam before they fill {:.4g} of this box, which is too small or too thin for "
      "them; lower the volume fraction, use a wider box with more particles, or give a start file",
      radii.size(), fraction));
}

}  // namespace perrin
