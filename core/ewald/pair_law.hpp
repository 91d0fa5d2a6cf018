#pragma once

#include <variant>
#include <vector>

#include "core/ewald/term.hpp"
#include "core/kernels/coulomb.hpp"
#include "core/kernels/large_spheres.hpp"
#include "core/math/cell_grid.hpp"

// What the near terms of all devices take from a TermSpec.
namespace perrin {

template <class Real>
using PairLaw = std::variant<RpyPair<Real>, MixturePair<Real>, FittedPair<Real>>;

template <class Real>
PairLaw<Real> pair_law(const TermSpec& spec) {
  if (const auto& kernel = spec.interaction.kernel) {
    return FittedPair<Real>::fit(*kernel, spec.cutoff, spec.shape);
  }
  if (spec.radii) return MixturePair<Real>::fit(spec.cutoff, spec.shape);
  return RpyPair<Real>::fit(spec.cutoff, spec.shape);
}

template <class Real>
Real range_squared(const PairLaw<Real>& law) {
  return std::visit([](const auto& pair) { return pair.cutoff_squared; }, law);
}

/// By particle, and negative for a large sphere. Empty but for a mixture.
std::vector<double> signed_radii(const TermSpec& spec);

/// By particle, what undoes the `balancing` of a mixture's tensors. Likewise empty otherwise.
std::vector<double> unbalancing_factors(const TermSpec& spec);

/// One entry of the near matrix, in sorted order, for a pair with a large sphere.
template <class Real>
struct LargeEntry {
  int row, partner;
  Vec3<Real> way;
  PairTensor<Real> tensor;
  bool mirrored;  ///< it also stands for the entry with the two exchanged
};

/// Finds those entries among particles that are sorted into cells.
template <class Real>
struct LargeSearch {
  LargePair law;
  SortedCells<Real> cells;
  const Real* radii;  ///< signed, in sorted order

  /// A pair is found by its larger sphere, and by both if they are equal. `lanes` callers share a
  /// row. The tensors are left to `evaluate`.
  template <class Visit>
  PERRIN_PORTABLE void for_each_entry(int row, int lane, int lanes, Visit visit) const {
    const Real a = radii[row];
    cells.for_each_within(cells.sites[row].fraction(), law.range(a, a), lane, lanes,
                          [&](int j, Vec3d d) {
                            const double range = law.range(a, radii[j]);
                            if (radii[j] < a || dot(d, d) >= range * range) return;
                            visit(LargeEntry<Real>{row, j, d.as<Real>(), {}, radii[j] != a});
                          });
  }

  PERRIN_PORTABLE void evaluate(LargeEntry<Real>& entry) const {
    const Vec3d d = entry.way.template as<double>();
    const PairTensor<double> tensor = law(dot(d, d), radii[entry.row], radii[entry.partner]);
    entry.tensor = {Real(tensor.isotropic), Real(tensor.axial)};
  }
};

/// `nodes` are from `large_pair_nodes`, on the device that will use them.
inline LargePair large_pair(const TermSpec& spec, std::span<const WaveNode> nodes) {
  return {spec.cutoff, Window<double>::of(spec.cutoff, spec.shape).moment, nodes.data(),
          static_cast<int>(nodes.size())};
}

template <class Real>
CoulombPair<Real> coulomb_pair(const TermSpec& spec) {
  const auto& kernel = spec.interaction.kernel;
  return {Real(kernel ? kernel->screening() : 0)};
}

/// A point in open space, whose differences from others lose nothing however far out they lie.
template <class Real>
struct alignas(16) OpenPoint {
  Vec3<Real> high;
  Real radius;
  Vec3<Real> low;
  Real per_root;  ///< of the radius

  static PERRIN_PORTABLE OpenPoint at(Vec3d position, double radius) {
    const Vec3<Real> high = position.as<Real>();
    return {high, Real(radius), (position - high.template as<double>()).template as<Real>(),
            Real(1 / std::sqrt(radius))};
  }

  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> way_to(const OpenPoint& other) const {
    if constexpr (sizeof(Real) == 8) return other.high - high;
    return (other.high - high) + (other.low - low);
  }

  /// With its `balancing`.
  [[nodiscard]] PERRIN_PORTABLE PairTensor<Real> mobility_with(const OpenPoint& other,
                                                               Real r_squared) const {
    const Real both = per_root * other.per_root;
    return radius * other.radius * both *
           rpy_in_open_space(r_squared, radius, other.radius, both * both);
  }
};

}  // namespace perrin
