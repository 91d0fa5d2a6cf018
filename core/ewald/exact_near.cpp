// The near half of the exact sum. Sources are taken a compact tile at a time, and each tile meets
// every image of a target that comes within the cutoff of it.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/ewald/exact_pair.hpp"
#include "core/ewald/exact_parts.hpp"

namespace perrin::exact {
namespace {

constexpr int kSourceCapacity = 384;
constexpr int kSourceLanes = 4;

struct alignas(64) SourceRow : std::array<double, kSourceCapacity> {};

/// Small cells hug the cutoff sphere and large ones make long loops.
double sources_per_cell(const Problem& problem) {
  return std::clamp(3 * std::cbrt(static_cast<double>(problem.count())), 64.0, 256.0);
}

/// Cells along each axis, as near to cubes as the box allows.
Vec3i cell_counts(const Problem& problem) {
  const Vec3d lengths = problem.box.lengths();
  const double wanted = static_cast<double>(problem.count()) / sources_per_cell(problem);
  Vec3i counts{1, 1, 1};
  while (static_cast<double>(counts.x) * counts.y * counts.z < wanted) {
    int longest = 0;
    for (int axis = 1; axis < 3; ++axis) {
      if (lengths[axis] / counts[axis] > lengths[longest] / counts[longest]) longest = axis;
    }
    counts[longest] += 1 + counts[longest] / 32;
  }
  return counts;
}

/// From the centre of a cell to its farthest corner.
double cell_radius(const Box& box, Vec3i counts) {
  double radius = 0;
  for (const double y : {-0.5, 0.5}) {
    for (const double z : {-0.5, 0.5}) {
      radius = std::max(radius, norm(box.cartesian({0.5 / counts.x, y / counts.y, z / counts.z})));
    }
  }
  return radius;
}

/// How far from a cell's centre, in boxes along each axis, a point can meet one of its particles.
/// In a thin box, far fewer images are within this than within the sphere around the cell.
Vec3d reach_in_boxes(const Problem& problem, const Split& split) {
  const Vec3i counts = cell_counts(problem);
  Vec3d reach{};
  for (int axis = 0; axis < 3; ++axis)
    reach[axis] = split.cutoff / problem.box.widths()[axis] + 0.5 / counts[axis];
  return reach;
}

/// Particles sorted by cell and cut into tiles, none of which spans two cells.
struct Tiling {
  struct Tile {
    Vec3d centre;  ///< of its cell
    std::size_t first;
    int size;
  };

  explicit Tiling(const Problem& problem) : order(problem.count()) {
    const Vec3i counts = cell_counts(problem);
    radius = cell_radius(problem.box, counts);
    std::vector<int> cell_of(problem.count());
#pragma omp parallel for if (problem.count() > 10000)
    for (std::size_t i = 0; i < problem.count(); ++i) cell_of[i] = problem.cell_of(i, counts);
    const int cells = counts.x * counts.y * counts.z;
    std::vector<std::size_t> starts(cells + 1);
    for (const int cell : cell_of) ++starts[cell + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (int cell = 0; cell < cells; ++cell) {
      const Vec3i at{cell / counts.z / counts.y, cell / counts.z % counts.y, cell % counts.z};
      const Vec3d centre = problem.box.cartesian(
          {(at.x + 0.5) / counts.x, (at.y + 0.5) / counts.y, (at.z + 0.5) / counts.z});
      for (std::size_t first = starts[cell]; first < starts[cell + 1]; first += kSourceCapacity) {
        const auto size = std::min<std::size_t>(kSourceCapacity, starts[cell + 1] - first);
        tiles.push_back({centre, first, static_cast<int>(size)});
      }
    }
    for (std::size_t i = 0; i < problem.count(); ++i) {
      order[starts[cell_of[i]]++] = static_cast<int>(i);
    }
  }

  std::vector<int> order;
  std::vector<Tile> tiles;
  double radius;  ///< no particle is farther from the centre of its tile
};

/// Seen from afar, a small tile spans a thin shell of distances, in which the near half is a short
/// polynomial and needs no square root.
class Shells {
 public:
  Shells(const Split& split, double tile_radius) : thickness_(split.cutoff / 32) {
    if (tile_radius > split.cutoff / 4) return;
    for (int shell = 0; shell * thickness_ < split.cutoff + tile_radius; ++shell) {
      fits_.push_back(fit_shell(split, shell * thickness_ - tile_radius,
                                (shell + 1) * thickness_ + tile_radius));
    }
  }

  /// The polynomial for a tile whose centre is at `distance`, or null if there is none.
  [[nodiscard]] const PairPolynomial* find(double distance) const {
    const auto shell = static_cast<std::size_t>(distance / thickness_);
    if (shell >= fits_.size()) return nullptr;
    const std::optional<PairPolynomial>& fit = fits_[shell];
    return fit ? &*fit : nullptr;
  }

 private:
  double thickness_;
  std::vector<std::optional<PairPolynomial>> fits_;
};

/// One tile of sources, and its pairs with one point.
class TilePairs {
 public:
  explicit TilePairs(std::size_t columns) : forces_(columns) {}

  void load(const Problem& problem, std::span<const int> particles) {
    const int count = static_cast<int>(particles.size());
    size_ = (count + kSourceLanes - 1) / kSourceLanes *
            kSourceLanes;  // padded by copies that carry no force
    for (int i = 0; i < size_; ++i) {
      const Vec3d position = problem.position(particles[std::min(i, count - 1)]);
      for (int axis = 0; axis < 3; ++axis) positions_[axis][i] = position[axis];
    }
    for (std::size_t column = 0; column < forces_.size(); ++column) {
      const Vec3d* forces = &problem.forces[column * problem.count()];
      for (int i = 0; i < size_; ++i) {
        const Vec3d force = i < count ? forces[particles[i]] : Vec3d{};
        for (int axis = 0; axis < 3; ++axis) forces_[column][axis][i] = force[axis];
      }
    }
  }

  PERRIN_PORTABLE void pair_in_shell(Vec3d point, const PairPolynomial& shell) {
    const double scale = shell.scale;
    const double offset = shell.offset;
#pragma omp simd
    for (int i = 0; i < size_; ++i) t_[i] = scale * squared_distance(point, i) + offset;
    evaluate(shell);
  }

  PERRIN_PORTABLE void pair_at_any_distance(Vec3d point, const PairPolynomial& screening) {
    const double scale = screening.scale;
    const double offset = screening.offset;
#pragma omp simd
    for (int i = 0; i < size_; ++i) {
      const double t = scale * squared_distance(point, i) + offset;
      t_[i] = step(1 - t) * t;  // beyond the cutoff the polynomial could overflow
    }
    evaluate(screening);
#pragma omp simd
    for (int i = 0; i < size_; ++i) {
      const double r_squared = squared_distance(point, i);
      const double inside = step(1 - (scale * r_squared + offset));
      identity_[i] = inside * (identity_[i] + open_space_pair(r_squared).identity);
      dyad_[i] = inside * (dyad_[i] + open_space_pair(r_squared).dyad);
    }
  }

  /// At the point that was last paired.
  [[nodiscard]] PERRIN_PORTABLE Vec3d velocity(Vec3d point, std::size_t column) const {
    const SourceRow& fx = forces_[column][0];
    const SourceRow& fy = forces_[column][1];
    const SourceRow& fz = forces_[column][2];
    double ux = 0;
    double uy = 0;
    double uz = 0;
#pragma omp simd reduction(+ : ux, uy, uz)
    for (int i = 0; i < size_; ++i) {
      const double x = positions_[0][i] - point.x;
      const double y = positions_[1][i] - point.y;
      const double z = positions_[2][i] - point.z;
      const double along = dyad_[i] * (x * fx[i] + y * fy[i] + z * fz[i]);
      ux += identity_[i] * fx[i] + along * x;
      uy += identity_[i] * fy[i] + along * y;
      uz += identity_[i] * fz[i] + along * z;
    }
    return {ux, uy, uz};
  }

 private:
  [[nodiscard]] PERRIN_PORTABLE double squared_distance(const Vec3d& point, int i) const {
    const double x = positions_[0][i] - point.x;
    const double y = positions_[1][i] - point.y;
    const double z = positions_[2][i] - point.z;
    return x * x + y * y + z * z;
  }

  /// Horner's rule, a few terms to each pass over the tile.
  PERRIN_PORTABLE void evaluate(const PairPolynomial& polynomial) {
    static_assert(PairPolynomial::kTermsAtOnce == 4);
    const PairMobility* term = polynomial.terms.data();
    const PairMobility* end = term + polynomial.terms.size();
    horner_pass<true>(term[0], term[1], term[2], term[3]);
    for (term += 4; term != end; term += 4) horner_pass<false>(term[0], term[1], term[2], term[3]);
  }

  template <bool kFirst>
  PERRIN_PORTABLE void horner_pass(PairMobility a, PairMobility b, PairMobility c, PairMobility d) {
#pragma omp simd
    for (int i = 0; i < size_; ++i) {
      const double t = t_[i];
      const double identity = kFirst ? a.identity : identity_[i] * t + a.identity;
      const double dyad = kFirst ? a.dyad : dyad_[i] * t + a.dyad;
      identity_[i] = ((identity * t + b.identity) * t + c.identity) * t + d.identity;
      dyad_[i] = ((dyad * t + b.dyad) * t + c.dyad) * t + d.dyad;
    }
  }

  std::array<SourceRow, 3> positions_{};
  SourceRow t_{};
  SourceRow identity_{};
  SourceRow dyad_{};
  std::vector<std::array<SourceRow, 3>> forces_;
  int size_ = 0;
};

class NearSum {
 public:
  NearSum(const Problem& problem, const Split& split)
      : problem_(problem),
        tiling_(problem),
        screening_(fit_screening(split)),
        shells_(split, tiling_.radius),
        reach_(split.cutoff + tiling_.radius),
        reach_in_boxes_(reach_in_boxes(problem, split)) {
    for (const int target : problem.targets) targets_.push_back(problem.position(target));
  }

  [[nodiscard]] std::vector<Vec3d> velocities() const {
    const auto add_tiles = [&](std::size_t first, std::size_t last, std::span<Vec3d> sums) {
      TilePairs pairs(problem_.columns());
      for (const Tiling::Tile& tile : std::span(tiling_.tiles).subspan(first, last - first)) {
        pairs.load(problem_, std::span(tiling_.order).subspan(tile.first, tile.size));
        for (std::size_t target = 0; target < targets_.size(); ++target) {
          add_images(pairs, tile.centre, target, sums);
        }
      }
    };
    return sum_in_slices(tiling_.tiles.size(), problem_.columns() * targets_.size(), add_tiles);
  }

 private:
  PERRIN_EXACT_LOOP void add_images(TilePairs& pairs, Vec3d centre, std::size_t target,
                                    std::span<Vec3d> sums) const {
    const Vec3d s = problem_.box.fractional(centre - targets_[target]);
    Vec3i low{};
    Vec3i high{};
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = static_cast<int>(std::ceil(s[axis] - reach_in_boxes_[axis]));
      high[axis] = static_cast<int>(std::floor(s[axis] + reach_in_boxes_[axis]));
    }
    for (int i = low.x; i <= high.x; ++i) {
      for (int j = low.y; j <= high.y; ++j) {
        for (int k = low.z; k <= high.z; ++k) {
          const Vec3d point =
              targets_[target] + problem_.box.vectors().combine(Vec3i{i, j, k}.as<double>());
          const double distance = norm(point - centre);
          if (distance > reach_) continue;
          if (const PairPolynomial* shell = shells_.find(distance)) {
            pairs.pair_in_shell(point, *shell);
          } else {
            pairs.pair_at_any_distance(point, screening_);
          }
          for (std::size_t column = 0; column * targets_.size() < sums.size(); ++column) {
            sums[column * targets_.size() + target] += pairs.velocity(point, column);
          }
        }
      }
    }
  }

  const Problem& problem_;
  Tiling tiling_;
  PairPolynomial screening_;
  Shells shells_;
  double reach_;  ///< from the centre of a tile
  Vec3d reach_in_boxes_;
  std::vector<Vec3d> targets_;
};

}  // namespace

std::vector<Vec3d> near_half(const Problem& problem, const Split& split) {
  return NearSum(problem, split).velocities();
}

double near_cost(const Problem& problem, const Split& split) {
  const double tile_radius = cell_radius(problem.box, cell_counts(problem));
  const double reach = split.cutoff + tile_radius;
  const Vec3d boxes = reach_in_boxes(problem, split);
  const double images = std::min(4.19 * reach * reach * reach / problem.box.volume(),
                                 8 * boxes.x * boxes.y * boxes.z);
  const double per_tile = 80;
  const double per_pair =
      per_tile / std::min(sources_per_cell(problem), static_cast<double>(problem.count())) +
      (tile_radius > split.cutoff / 4 ? 4.5 : 1.3) + 0.6 * static_cast<double>(problem.columns());
  return static_cast<double>(problem.targets.size()) * static_cast<double>(problem.count()) *
         images * per_pair;
}

}  // namespace perrin::exact
