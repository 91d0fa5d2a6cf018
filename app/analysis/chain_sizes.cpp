#include "app/analysis/chain_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace perrin {

ChainSizes::ChainSizes(const System& system) {
  if (system.topology.bonds().size() == 0) return;
  find_molecules(system);
  add_columns("", std::nullopt);
  std::set<std::optional<int>> kinds;
  for (const Molecule& molecule : molecules_) kinds.insert(molecule.name);
  if (kinds.size() < 2) return;
  for (const std::optional<int> name : kinds) {
    if (name) add_columns("." + system.topology.bonds().names[*name], name);
  }
}

void ChainSizes::find_molecules(const System& system) {
  const int particles = static_cast<int>(system.positions.size());
  const auto graph = system.topology.bond_graph(particles);
  std::vector<int> bead_of(particles, -1);
  const auto follow = [&](int first) {
    Molecule molecule{{{first, 0}}, graph[first].size() == 1, graph[first].front().name};
    std::vector<Vec3d> places{system.positions[first]};
    bool spans_box = false;
    bead_of[first] = 0;
    for (int bead = 0; bead < std::ssize(molecule.beads); ++bead) {
      const int particle = molecule.beads[bead].particle;
      molecule.unbranched = molecule.unbranched && graph[particle].size() <= 2;
      for (const auto [next, name] : graph[particle]) {
        if (molecule.name != name) molecule.name.reset();
        const Vec3d place = places[bead] + system.box.nearest_image(system.positions[next] -
                                                                    system.positions[particle]);
        if (bead_of[next] >= 0) {
          spans_box = spans_box || norm(system.box.fractional(place - places[bead_of[next]])) > 0.5;
          continue;
        }
        bead_of[next] = static_cast<int>(places.size());
        places.push_back(place);
        molecule.beads.push_back({next, bead});
      }
    }
    // A network that is bonded to its own images has no size.
    if (!spans_box) molecules_.push_back(std::move(molecule));
  };
  // From free ends first, so that a chain is met in order.
  for (const bool from_ends : {true, false}) {
    for (int first = 0; first < particles; ++first) {
      const std::size_t bonds = graph[first].size();
      if (bead_of[first] < 0 && (from_ends ? bonds == 1 : bonds > 1)) follow(first);
    }
  }
}

void ChainSizes::add_columns(const std::string& suffix, std::optional<int> name) {
  for (const bool end_to_end : {false, true}) {
    Column column{(end_to_end ? "end_to_end" : "radius_of_gyration") + suffix, end_to_end, {}};
    for (int n = 0; n < std::ssize(molecules_); ++n) {
      if ((!name || molecules_[n].name == name) && (!end_to_end || molecules_[n].unbranched))
        column.molecules.push_back(n);
    }
    if (!column.molecules.empty()) columns_.push_back(std::move(column));
  }
}

std::vector<std::string> ChainSizes::names() const {
  std::vector<std::string> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &Column::name);
  return names;
}

std::vector<double> ChainSizes::measure(const Box& box, std::span<const Vec3d> positions) const {
  struct Squares {
    double gyration, end_to_end;
  };
  std::vector<Squares> squares;
  squares.reserve(molecules_.size());
  std::vector<Vec3d> places;  // from the first bead
  for (const Molecule& molecule : molecules_) {
    const double share = 1 / static_cast<double>(molecule.beads.size());
    Vec3d centre{};
    double spread = 0;
    places.assign(1, {});
    for (const auto [particle, parent] : std::span(molecule.beads).subspan(1)) {
      const Vec3d bond = positions[particle] - positions[molecule.beads[parent].particle];
      const Vec3d place = places[parent] + box.nearest_image(bond);
      places.push_back(place);
      centre += share * place;
      spread += share * dot(place, place);
    }
    squares.push_back({spread - dot(centre, centre), dot(places.back(), places.back())});
  }

  std::vector<double> sizes;
  sizes.reserve(columns_.size());
  for (const Column& column : columns_) {
    double sum = 0;
    for (const int n : column.molecules)
      sum += column.end_to_end ? squares[n].end_to_end : squares[n].gyration;
    sizes.push_back(std::sqrt(sum / static_cast<double>(column.molecules.size())));
  }
  return sizes;
}

}  // namespace perrin
