#include "app/start/chains.hpp"

#include <algorithm>

#include "core/math/cell_grid.hpp"
#include "core/math/random.hpp"

namespace perrin {
namespace {

/// Places spheres one at a time, and can take back the latest.
class Growth {
 public:
  Growth(const Box& box, std::span<const double> radii, std::uint64_t seed)
      : box_(box.reduced()),
        cores_(radii.begin(), radii.end()),
        grid_(CellGrid::covering(box_, 2 * std::ranges::max(radii),
                                 static_cast<double>(radii.size()))),
        cells_(grid_.count()),
        positions_(radii.size()),
        source_{seed, RandomStream::kChains} {}

  /// Of one sphere or more. A dead end takes back beads, and ever more of them.
  void place_chain(int first, int length, std::optional<double> spacing) {
    constexpr int kTries = 50;
    constexpr int kMostDeadEnds = 2000;
    for (int i = first; spacing && i < first + length; ++i)
      cores_[i] = std::min(cores_[i], *spacing / 2);
    int longest = 0;
    for (int placed = 0, dead_ends = 0; placed < length;) {
      const int i = first + placed;
      int tries = 0;
      do {
        positions_[i] = placed == 0 ? anywhere()
                                    : positions_[i - 1] +
                                          spacing.value_or(cores_[i - 1] + cores_[i]) * direction();
      } while (overlaps(i) && ++tries < kTries);
      if (tries < kTries) {
        cell_at(cell_of(i)).push_back(i);
        if (++placed > longest) dead_ends = 0;
        longest = std::max(longest, placed);
        continue;
      }
      if (++dead_ends > kMostDeadEnds) {
        throw InputError(
            "the chains and spheres find no room; start at a volume fraction of about 0.3 or less");
      }
      for (int back = std::min(placed, 2 * dead_ends); back > 0; --back)
        cell_at(cell_of(first + --placed)).pop_back();
    }
  }

  std::vector<Vec3d> take_positions() { return std::move(positions_); }

 private:
  const NormalSource& next() { return source_ = source_.skipping(1); }

  Vec3d anywhere() {
    const auto bits = next().bits(0);
    return box_.cartesian(0x1p-32 * Vec3d{1.0 * bits.v[0], 1.0 * bits.v[1], 1.0 * bits.v[2]});
  }

  Vec3d direction() {
    const Vec3d v = next().draw<double>(0).first_three();
    return 1 / norm(v) * v;
  }

  [[nodiscard]] Vec3i cell_of(int i) const {
    return Site<double>::at(box_.fractional(positions_[i]), i).cell(grid_.cells);
  }

  std::vector<int>& cell_at(Vec3i cell) {
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = (cell[axis] + grid_.cells[axis]) % grid_.cells[axis];
    return cells_[grid_.index(cell)];
  }

  bool overlaps(int i) {
    const Vec3i own = cell_of(i);
    for (int n = 0; n < 27; ++n) {
      for (const int j : cell_at(own + Vec3i{n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1})) {
        const double apart = norm(box_.nearest_image(positions_[i] - positions_[j]));
        if (apart < (1 - 1e-9) * (cores_[i] + cores_[j])) return true;
      }
    }
    return false;
  }

  Box box_;
  std::vector<double> cores_;  ///< the radii, but no more than half a chain's spacing
  CellGrid grid_;
  std::vector<std::vector<int>> cells_;
  std::vector<Vec3d> positions_;
  NormalSource source_;
};

}  // namespace

void add_chains(std::span<const ChainConfig> chains, System& system) {
  Links& bonds = system.topology.links[0];
  for (const ChainConfig& chain : chains) {
    for (std::uint64_t n = 0; n < chain.count * chain.length(); ++n) {
      const auto bead = static_cast<int>(system.type_of.size());
      system.type_of.push_back(chain.beads[n % chain.beads.size()]);
      if (n % chain.length() == 0) continue;
      bonds.members.insert(bonds.members.end(), {bead - 1, bead});
      bonds.name_of.push_back(static_cast<int>(bonds.names.size()));
    }
    bonds.names.push_back(chain.name);
  }
}

std::vector<Vec3d> grow_chains(const Box& box, std::span<const double> radii,
                               std::span<const ChainConfig> chains, std::uint64_t seed) {
  struct Piece {
    int first, length;
    std::optional<double> spacing;
  };
  std::vector<Piece> pieces;
  auto first = static_cast<int>(radii.size());
  for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain) {
    const auto length = static_cast<int>(chain->length());
    for (std::uint64_t n = 0; n < chain->count; ++n)
      pieces.push_back({first -= length, length, chain->spacing});
  }
  while (first > 0) pieces.push_back({--first, 1, std::nullopt});
  // Large spheres would find no gap among small ones.
  std::ranges::stable_sort(pieces, std::greater(),
                           [&](const Piece& piece) { return radii[piece.first]; });

  Growth growth(box, radii, seed);
  for (const Piece& piece : pieces) growth.place_chain(piece.first, piece.length, piece.spacing);
  return growth.take_positions();
}

}  // namespace perrin
