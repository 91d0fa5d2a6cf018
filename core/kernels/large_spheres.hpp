#pragma once

#include <vector>

#include "core/kernels/rpy_pair.hpp"
#include "core/kernels/rpy_window.hpp"
#include "core/kernels/transform.hpp"

// A sphere too large for the cutoff enters the wave half as its surface, which puts sinc(k a) in
// the place of its Faxen factor. Its near half then reaches one cutoff beyond that surface, and the
// small spheres keep their short cutoff.
namespace perrin {

/// The near half of a pair with a large sphere. Such pairs are few, so each gets its own integral.
/// Radii are signed as for MixturePair.
struct LargePair {
  double cutoff;
  double moment;
  const WaveNode* nodes;  ///< from `large_pair_nodes`, on the device that uses them
  int node_count;

  [[nodiscard]] PERRIN_PORTABLE double range(double a, double b) const {
    return cutoff + std::fmax(0.0, -a) + std::fmax(0.0, -b);
  }

  PERRIN_PORTABLE PairTensor<double> operator()(double r_squared, double a, double b) const {
    // The nodes are evenly spaced, so each one's sines follow from the last one's.
    const double first = nodes[0].k;
    Phasor phases[3] = {Phasor::of(first * std::sqrt(r_squared)), Phasor::of(first * a),
                        Phasor::of(first * b)};
    const Phasor steps[3] = {phases[0] + phases[0], phases[1] + phases[1], phases[2] + phases[2]};
    PairTensor<double> near = rpy_in_open_space(r_squared, std::abs(a), std::abs(b));
    for (int n = 0; n < node_count; ++n) {
      const double k = nodes[n].k;
      const double w =
          surface(phases[1]) * surface(phases[2]) * (faxen(k, a) * faxen(k, b) + moment * k * k);
      near = near - nodes[n].weight * w * flow_of_mode(k, phases[0]);
      for (int i = 0; i < 3; ++i) phases[i] = phases[i] + steps[i];
    }
    return balancing(std::abs(a), std::abs(b)) * near;
  }

 private:
  static PERRIN_PORTABLE double surface(Phasor ka) { return ka.angle > 0 ? 1 : ka.sine / ka.angle; }
  static PERRIN_PORTABLE double faxen(double k, double radius) {
    return radius > 0 ? 1 + faxen_factor(radius) * k * k : 1;
  }
};

/// The midpoint rule. The integrands are even and of bounded frequency, so its only error is from
/// the band's edge, and is a few per cent of what cutting off there leaves out.
inline int large_pair_node_count(double cutoff, double shape, double largest_radius) {
  return 1 + static_cast<int>(shape * (1 + 2 * largest_radius / cutoff));
}
std::vector<WaveNode> large_pair_nodes(double cutoff, double shape, double largest_radius);

struct SurfacePoint {
  Vec3d direction;
  double weight;  ///< they add up to 1
};

/// The degree of the spherical harmonics that a sphere's surface shows within the window's band.
inline double surface_degree(double radius, double cutoff, double shape) {
  return (0.9 * radius / cutoff + 0.5) * shape;
}

/// About (degree + 2)^2 / 2 points, whose mean is exact up to that degree.
std::vector<SurfacePoint> surface_points(int degree);

}  // namespace perrin
