#include "core/math/cell_grid.hpp"

#include <algorithm>
#include <cmath>

namespace perrin {

CellGrid CellGrid::covering(const Box& box, double range, double most_cells) {
  const Vec3d widths = box.widths();
  const auto cells_of = [&](double size) {
    return Vec3d{std::max(1.0, std::floor(widths.x / size)),
                 std::max(1.0, std::floor(widths.y / size)),
                 std::max(1.0, std::floor(widths.z / size))};
  };
  double size = range;
  Vec3d cells = cells_of(size);
  while (cells.x * cells.y * cells.z > std::max(most_cells, 27.0)) cells = cells_of(size *= 1.02);

  CellGrid grid{cells.as<int>(), {}};
  for (int axis = 0; axis < 3; ++axis) {
    grid.reach[axis] = std::max(1, static_cast<int>(std::ceil(range / widths[axis])));
  }
  return grid;
}

}  // namespace perrin
