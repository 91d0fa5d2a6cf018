#pragma once

#include <cmath>

#include "core/math/portable.hpp"

namespace perrin {

struct EnergyAndSlope {
  double energy, slope;
};

/// A point of a table, which a cubic joins to the next.
struct Knot {
  double r, energy, slope;
};

/// How far a pair force reaches between spheres of radii a and b.
struct PairReach {
  double stretch = 1, extra = 0;

  [[nodiscard]] PERRIN_PORTABLE double of(double a, double b) const {
    return stretch * (a + b) + extra;
  }
};

enum class PairShape { kRepulsion, kWca, kLennardJones, kMorse, kDlvo, kTable };

/// A function of two spheres' distance, shifted to vanish at its cutoff.
struct PairPotential {
  PairShape shape;
  double epsilon = 0;  ///< the stiffness, for a repulsion
  double sigma = 0;    ///< 0 for the sum of the radii
  double cutoff = 0;   ///< 0 for the shape's own
  double decay = 0;    ///< Morse's alpha, or DLVO's inverse screening length
  double hamaker = 0;
  double least_gap = 0;
  const Knot* knots = nullptr;
  int knot_count = 0;
  int exclude = 0;

  [[nodiscard]] PERRIN_PORTABLE PairReach reach() const {
    constexpr double kDecayLengths = 10;
    if (cutoff > 0) return {0, cutoff};
    const double stretch = shape == PairShape::kWca            ? 1.122462048309373
                           : shape == PairShape::kLennardJones ? 2.5
                           : hamaker > 0                       ? 2
                                                               : 1;
    const double tail = decay > 0 ? kDecayLengths / decay : 0;
    return sigma > 0 ? PairReach{0, stretch * sigma + tail} : PairReach{stretch, tail};
  }

  [[nodiscard]] PERRIN_PORTABLE EnergyAndSlope at(double r, double a, double b) const {
    const double end = reach().of(a, b);
    if (r >= end) return {};
    const EnergyAndSlope here = unshifted(r, a, b);
    return {here.energy - unshifted(end, a, b).energy, here.slope};
  }

  /// The curvature where pairs meet. A table's is not known.
  [[nodiscard]] double stiffness(double a, double b) const {
    const double size = sigma > 0 ? sigma : a + b;
    switch (shape) {
      case PairShape::kRepulsion:
        return epsilon;
      case PairShape::kWca:
      case PairShape::kLennardJones:
        return 456 * epsilon / (size * size);
      case PairShape::kMorse:
        return 2 * epsilon * decay * decay;
      default:
        return std::abs(epsilon) * decay * decay;
    }
  }

 private:
  [[nodiscard]] PERRIN_PORTABLE EnergyAndSlope unshifted(double r, double a, double b) const {
    const double size = sigma > 0 ? sigma : a + b;
    switch (shape) {
      case PairShape::kRepulsion:
        return {epsilon / 2 * (size - r) * (size - r), epsilon * (r - size)};
      case PairShape::kWca:
      case PairShape::kLennardJones: {
        const double inverse = 1 / r;
        const double cube = size * size * size * inverse * inverse * inverse;
        const double sixth = cube * cube;
        return {4 * epsilon * sixth * (sixth - 1),
                -24 * epsilon * sixth * (2 * sixth - 1) * inverse};
      }
      case PairShape::kMorse: {
        const double e = std::exp(decay * (size - r));
        return {epsilon * e * (e - 2), -2 * epsilon * decay * e * (e - 1)};
      }
      case PairShape::kDlvo:
        return r < size ? EnergyAndSlope{dlvo(size, a, b).energy, 0} : dlvo(r, a, b);
      default:
        return tabulated(r);
    }
  }

  [[nodiscard]] PERRIN_PORTABLE EnergyAndSlope dlvo(double r, double a, double b) const {
    const double layer = epsilon * (a + b) / r * std::exp(decay * (a + b - r));
    if (hamaker == 0) return {layer, -layer * (decay + 1 / r)};
    const double s = r + least_gap;
    const double outer = s * s - (a + b) * (a + b);
    const double inner = s * s - (a - b) * (a - b);
    const double ratio = 4 * a * b / (outer * inner);
    return {layer - hamaker / 6 * (2 * a * b * (1 / outer + 1 / inner) + std::log(outer / inner)),
            -layer * (decay + 1 / r) + hamaker * 2 / 3 * a * b * s * ratio * ratio};
  }

  /// A straight line continues it below the first knot.
  [[nodiscard]] PERRIN_PORTABLE EnergyAndSlope tabulated(double r) const {
    if (r < knots[0].r)
      return {knots[0].energy + knots[0].slope * (r - knots[0].r), knots[0].slope};
    int low = 0;
    // A bisection with no branch on r, which a CPU would mispredict.
    for (int left = knot_count - 1; left > 1; left -= left / 2)
      low += knots[low + left / 2].r <= r ? left / 2 : 0;
    const Knot from = knots[low];
    const Knot to = knots[low + 1];
    const double per_width = 1 / (to.r - from.r);
    const double t = (r - from.r) * per_width;
    const double chord = (to.energy - from.energy) * per_width;
    const double second = 3 * chord - 2 * from.slope - to.slope;
    const double third = from.slope + to.slope - 2 * chord;
    return {from.energy + (r - from.r) * (from.slope + t * (second + t * third)),
            from.slope + t * (2 * second + 3 * t * third)};
  }
};

/// By particle, those that are a few bonds away.
struct Exclusions {
  struct Entry {
    int partner, bonds;
  };
  static constexpr int kFar = 1 << 30;

  const int* starts = nullptr;  ///< null for none
  const Entry* entries = nullptr;

  [[nodiscard]] PERRIN_PORTABLE int bonds_between(int i, int j) const {
    if (starts == nullptr) return kFar;
    for (int n = starts[i]; n < starts[i + 1]; ++n) {
      if (entries[n].partner == j) return entries[n].bonds;
    }
    return kFar;
  }
};

}  // namespace perrin
