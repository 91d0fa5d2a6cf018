#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "core/kernels/pair_tensor.hpp"

// From a multiplier in Fourier space to its form in open space.
namespace perrin {

struct WaveNode {
  double k;
  double weight;  ///< holds the multiplier, and k^2 / (2 pi^2)
};

/// A rule for a multiplier that ends at `band`, for distances up to `reach`. It crowds its nodes
/// around a pole at k = i `screening`.
std::vector<WaveNode> wave_nodes(const std::function<double(double k_squared)>& multiplier,
                                 double band, double reach, double screening = 0);

/// An angle with its sine and cosine.
struct Phasor {
  double angle, sine, cosine;

  static PERRIN_PORTABLE Phasor of(double angle) {
    return {angle, std::sin(angle), std::cos(angle)};
  }
  friend PERRIN_PORTABLE Phasor operator+(Phasor a, Phasor b) {
    return {a.angle + b.angle, a.sine * b.cosine + a.cosine * b.sine,
            a.cosine * b.cosine - a.sine * b.sine};
  }
};

/// j_0(x), j_1(x) / x and j_2(x) / x^2
PERRIN_PORTABLE Vec3d reduced_bessels(Phasor phase) {
  const double x = phase.angle;
  const double x2 = x * x;
  if (x < 0.25) {  // where the closed forms cancel
    double first = 1;
    double second = 1;
    for (int n = 5; n > 0; --n) {
      first = 1 - x2 * first / (2 * n * (2 * n + 3));
      second = 1 - x2 * second / (2 * n * (2 * n + 5));
    }
    return {first - x2 * second / 15, first / 3, second / 15};
  }
  const double inverse = 1 / x;
  const double zeroth = phase.sine * inverse;
  const double first = (zeroth - phase.cosine) * inverse * inverse;
  return {zeroth, first, (3 * first - zeroth) * inverse * inverse};
}

/// The mean over directions of a mode of (I - kk/k^2), where its phase is k r.
PERRIN_PORTABLE PairTensor<double> flow_of_mode(double k, Phasor phase) {
  const Vec3d j = reduced_bessels(phase);
  return {j.x - j.y, k * k * j.z};
}

PairTensor<double> flow_in_space(const std::vector<WaveNode>& nodes, double r);
PairTensor<double> potential_in_space(const std::vector<WaveNode>& nodes, double r);

}  // namespace perrin
