#pragma once

#include "core/math/box.hpp"
#include "core/math/site.hpp"

namespace perrin {

/// Cells for finding all pairs within a range, periodic images included. Particles are sorted by
/// cell, with z running fastest, and `starts[c]` is the first one of cell c.
struct CellGrid {
  Vec3i cells;
  Vec3i reach;  ///< how many cells away a neighbour can be; above 1 only in a thin box

  /// The finest grid for `range` with at most `most_cells` cells.
  static CellGrid covering(const Box& box, double range, double most_cells);

  [[nodiscard]] PERRIN_PORTABLE int count() const { return cells.x * cells.y * cells.z; }
  [[nodiscard]] PERRIN_PORTABLE int index(Vec3i cell) const {
    return (cell.x * cells.y + cell.y) * cells.z + cell.z;
  }
  /// Whether a neighbour is always the nearest image, and is met only once.
  [[nodiscard]] PERRIN_PORTABLE bool nearest_image_suffices() const {
    return cells.x >= 3 && cells.y >= 3 && cells.z >= 3;
  }

  /// Calls visit(begin, end, image) for runs of sorted particles that cover the surroundings of
  /// `cell`. `image` is the lattice translation to add to them.
  template <class Visit>
  PERRIN_PORTABLE void for_each_run(Vec3i cell, const int* starts, Visit visit) const {
    for_each_run(cell - reach, cell + reach, starts, visit);
  }

  /// Likewise for the cells from `first` to `last`, which may lie outside the box.
  template <class Visit>
  PERRIN_PORTABLE void for_each_run(Vec3i first, Vec3i last, const int* starts, Visit visit) const {
    const Wrapped first_z = wrap(first.z, cells.z);
    for (int i = first.x; i <= last.x; ++i) {
      const Wrapped x = wrap(i, cells.x);
      for (int j = first.y; j <= last.y; ++j) {
        const Wrapped y = wrap(j, cells.y);
        const int* row = starts + index({x.cell, y.cell, 0});
        Wrapped z = first_z;
        for (int left = last.z - first.z + 1; left > 0; z = {0, z.image + 1}) {
          const int taken = left < cells.z - z.cell ? left : cells.z - z.cell;
          visit(row[z.cell], row[z.cell + taken], Vec3i{x.image, y.image, z.image});
          left -= taken;
        }
      }
    }
  }

 private:
  struct Wrapped {
    int cell, image;
  };

  static PERRIN_PORTABLE Wrapped wrap(int cell, int cells) {
    if (cell >= 0 && cell < cells) return {cell, 0};
    const int image = cell < 0 ? -1 - (-1 - cell) / cells : cell / cells;
    return {cell - image * cells, image};
  }
};

/// Sites that are sorted into a grid, for searches that reach far beyond one cell.
template <class Real>
struct SortedCells {
  CellGrid grid;
  Basis<double> lattice;
  Vec3d widths;
  const Site<Real>* sites;
  const int* starts;

  /// Calls visit(j, way to it) for each image of a site within `range` of the fraction `centre`.
  /// `lanes` callers share the work.
  template <class Visit>
  PERRIN_PORTABLE void for_each_within(Vec3d centre, double range, int lane, int lanes,
                                       Visit visit) const {
    Vec3i first{};
    Vec3i last{};
    for (int axis = 0; axis < 3; ++axis) {
      const double reach = range / widths[axis];
      first[axis] = static_cast<int>(std::floor((centre[axis] - reach) * grid.cells[axis]));
      last[axis] = static_cast<int>(std::floor((centre[axis] + reach) * grid.cells[axis]));
    }
    grid.for_each_run(first, last, starts, [&](int begin, int end, Vec3i image) {
      for (int j = begin + lane; j < end; j += lanes) {
        const Vec3d d = lattice.combine(sites[j].fraction() - centre + image.as<double>());
        if (dot(d, d) < range * range) visit(j, d);
      }
    });
  }
};

}  // namespace perrin
