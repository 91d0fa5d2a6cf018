#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/ewald/pair_law.hpp"
#include "core/math/cell_grid.hpp"
#include "core/math/site.hpp"
#include "cpu/pair_chunk.hpp"

namespace perrin::cpu {

/// A search may read this many coordinates past the last.
inline constexpr int kCoordinatePadding = 16;

/// The box as columns along z, cut into thin cells. A particle's surroundings are then a few runs
/// of the sorted particles, each about one SIMD vector long.
struct ColumnGrid {
  CellGrid grid;
  Basis<double> lattice;
  Vec3d reach;      ///< the cutoff, as a fraction of each width of the box
  double farthest;  ///< that a particle of those runs can be
  int most_runs;

  static ColumnGrid covering(const Box& box, double cutoff, int particles);
};

/// Cartesian coordinates whose differences lose nothing in a large box. In single precision they
/// are whole multiples of `unit`, and overflow freely: a difference overflows back.
template <class Real>
class Ruler {
 public:
  static constexpr bool kWhole = sizeof(Real) == 4;
  using Mark = std::conditional_t<kWhole, std::uint32_t, double>;

  /// The fourth number only fills a SIMD vector.
  struct alignas(4 * sizeof(Mark)) Point {
    Mark x, y, z, unused;

    friend Point operator-(const Point& a, const Point& b) {
      return {a.x - b.x, a.y - b.y, a.z - b.z, a.unused - b.unused};
    }
  };

  explicit Ruler(double longest_difference) : per_unit_(0x1p31 / longest_difference) {}

  [[nodiscard]] Real unit() const { return static_cast<Real>(1 / per_unit_); }
  [[nodiscard]] Point point(Vec3d position) const {
    return {mark(position.x), mark(position.y), mark(position.z), 0};
  }
  [[nodiscard]] Real length(Mark difference) const {
    if constexpr (kWhole) {
      return unit() * static_cast<Real>(static_cast<std::int32_t>(difference));
    } else {
      return difference;
    }
  }

 private:
  [[nodiscard]] Mark mark(double x) const {
    return kWhole ? static_cast<Mark>(std::llrint(x * per_unit_)) : static_cast<Mark>(x);
  }

  double per_unit_;
};

template <class Real>
using Point = typename Ruler<Real>::Point;

/// Particles sorted into the cells, with their coordinates inside the box.
template <class Real>
struct SortedParticles {
  int count;
  ColumnGrid columns;
  Ruler<Real> ruler;
  const Site<Real>* sites;
  const int* starts;
  const Point<Real>* points;
  std::array<const typename Ruler<Real>::Mark*, 3> marks;  ///< the same, by axis
  const Real* radii;                                       ///< null but for a mixture
  bool scalar;
};

/// Finds the pairs of a chunk's rows, and their blocks.
template <class Real>
using PairSearch = void (*)(const SortedParticles<Real>& particles, const PairLaw<Real>& law,
                            int first_row, PairChunk<Real>& chunk);

/// For the best instruction set of this processor.
template <class Real>
PairSearch<Real> best_pair_search();

}  // namespace perrin::cpu
