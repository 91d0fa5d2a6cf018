#include "app/start/lattice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "app/config/choices.hpp"

namespace perrin {
namespace {

/// By how much a cell's longest edge may exceed its shortest, to fit an oblong box.
constexpr double kMostStrain = 0.05;

std::vector<Vec3d> sites_in_cell(Lattice lattice) {
  if (lattice == Lattice::kSimple) return {{0, 0, 0}};
  if (lattice == Lattice::kBodyCentred) return {{0, 0, 0}, {0.5, 0.5, 0.5}};
  return {{0, 0, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}};
}

struct Tiling {
  Vec3d cells;
  double sites;
  double strain;
};

/// With `across` cells along the shortest edge.
Tiling tile(Vec3d edges, double across, std::size_t sites_each) {
  const double size = std::min({edges.x, edges.y, edges.z}) / across;
  const Vec3d cells{std::round(edges.x / size), std::round(edges.y / size),
                    std::round(edges.z / size)};
  const auto [shortest, longest] =
      std::minmax({edges.x / cells.x, edges.y / cells.y, edges.z / cells.z});
  return {cells, cells.x * cells.y * cells.z * static_cast<double>(sites_each),
          longest / shortest - 1};
}

std::string describe(const Tiling& tiling) {
  return fmt::format("{:.0f} ({:.0f} x {:.0f} x {:.0f} cells)", tiling.sites, tiling.cells.x,
                     tiling.cells.y, tiling.cells.z);
}

Tiling tiling_for(Lattice lattice, Vec3d edges, std::uint64_t count) {
  const std::size_t sites_each = sites_in_cell(lattice).size();
  std::optional<Tiling> fewer;
  for (int across = 1;; ++across) {
    const Tiling tiling = tile(edges, across, sites_each);
    if (tiling.strain > kMostStrain) continue;
    if (tiling.sites == static_cast<double>(count)) return tiling;
    if (tiling.sites < static_cast<double>(count)) {
      fewer = tiling;
      continue;
    }
    throw SettingError(
        "particles.lattice",
        fmt::format("{} particles do not fill this box with whole {} cells; make the count {}{}",
                    count, choice_name(kLatticeChoices, lattice),
                    fewer ? describe(*fewer) + " or " : "", describe(tiling)));
  }
}

void require_right_angles(const Box& box) {
  const Vec3d edges = box.lengths();
  if (box.volume() > (1 - 1e-9) * edges.x * edges.y * edges.z) return;
  throw SettingError("particles.lattice",
                     "a cubic lattice needs a box with right angles; give box.size, or put the "
                     "sites into a start file");
}

}  // namespace

std::vector<Vec3d> lattice_sites(Lattice lattice, const Box& box, std::uint64_t count,
                                 const Notify& notify) {
  require_right_angles(box);
  const Tiling tiling = tiling_for(lattice, box.lengths(), count);
  if (tiling.strain > 1e-6) {
    notify(fmt::format("the lattice's cells are stretched by {:.2g}% to fill the box",
                       100 * tiling.strain));
  }
  const std::vector<Vec3d> in_cell = sites_in_cell(lattice);
  const Vec3i cells = tiling.cells.as<int>();
  std::vector<Vec3d> sites;
  sites.reserve(count);
  for (int i = 0; i < cells.x; ++i) {
    for (int j = 0; j < cells.y; ++j) {
      for (int k = 0; k < cells.z; ++k) {
        for (const Vec3d site : in_cell) {
          sites.push_back(box.cartesian(
              {(i + site.x) / cells.x, (j + site.y) / cells.y, (k + site.z) / cells.z}));
        }
      }
    }
  }
  return sites;
}

double touching_fraction(Lattice lattice) {
  using std::numbers::pi;
  if (lattice == Lattice::kSimple) return pi / 6;
  return lattice == Lattice::kBodyCentred ? pi * std::numbers::sqrt3 / 8
                                          : pi * std::numbers::sqrt2 / 6;
}

}  // namespace perrin
