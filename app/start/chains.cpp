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
        radii_(radii),
        grid_(CellGrid::covering(box_, 2 * std::ranges::max(radii),
                                 static_cast<double>(radii.size()))),
        cells_(grid_.count()),
        positions_(radii.size()),
        source_{seed, RandomStream::kChains} {}

  /// Of one sphere or more. A dead end takes back beads, and ever more of them.
  void place_chain(int first, int length, std::optional<double> spacing) {
    constexpr int kTries = 50;
    constexpr int kMostDeadEnds = 2000;
    int longest = 0;
    for (int placed = 0, dead_ends = 0; placed < length;) {
      const int i = first + placed;
      const double bond = placed == 0 ? 0 : spacing.value_or(radii_[i - 1] + radii_[i]);
      if (bond >= longest_bond_)
        throw InputError("a chain's beads would be nearly half of it apart; enlarge it");
      int tries = 0;
      do {
        positions_[i] = placed == 0 ? anywhere() : positions_[i - 1] + bond * direction();
      } while (overlaps(i, first, spacing) && ++tries < kTries);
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

  /// A short spacing lets a bead overlap its nearest in the chain that begins at `first`.
  bool overlaps(int i, int first, std::optional<double> spacing) {
    const Vec3i own = cell_of(i);
    for (int n = 0; n < 27; ++n) {
      for (const int j : cell_at(own + Vec3i{n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1})) {
        const double apart = norm(box_.nearest_image(positions_[i] - positions_[j]));
        double least = radii_[i] + radii_[j];
        if (spacing && j >= first && j < i && (i - j) * *spacing < 1.5 * least)
          least = std::min(least, *spacing);
        if (apart < (1 - 1e-9) * least) return true;
      }
    }
    return false;
  }

  Box box_;
  double longest_bond_ = longest_bond(box_);
  std::span<const double> radii_;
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
    double largest = 0;
  };
  std::vector<Piece> pieces;
  auto first = static_cast<int>(radii.size());
  for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain) {
    const auto length = static_cast<int>(chain->length());
    for (std::uint64_t n = 0; n < chain->count; ++n)
      pieces.push_back({first -= length, length, chain->spacing});
  }
  while (first > 0) pieces.push_back({--first, 1, std::nullopt});
  for (Piece& piece : pieces)
    piece.largest = std::ranges::max(radii.subspan(piece.first, piece.length));
  // Large spheres would find no gap among small ones.
  std::ranges::stable_sort(pieces, std::greater(), &Piece::largest);

  Growth growth(box, radii, seed);
  for (const Piece& piece : pieces) growth.place_chain(piece.first, piece.length, piece.spacing);
  return growth.take_positions();
}

}  // namespace perrin
