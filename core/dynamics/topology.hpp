#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/dynamics/pair_potential.hpp"
#include "core/math/box.hpp"

namespace perrin {

/// All the bonds, or angles, or dihedrals of a system.
struct Links {
  const char* kind;
  int arity;
  std::vector<int> members = {};  ///< `arity` for each link
  std::vector<int> name_of = {};  ///< for each link, an index into `names`
  std::vector<std::string> names = {};

  [[nodiscard]] std::size_t size() const { return name_of.size(); }
  [[nodiscard]] std::span<const int> operator[](std::size_t link) const {
    return std::span(members).subspan(link * arity, arity);
  }
};

/// Just under half the shortest lattice vector.
double longest_bond(const Box& box);

struct Topology {
  struct Neighbour {
    int particle, name;
  };

  /// Without any.
  Topology();

  std::array<Links, 3> links;  ///< bonds, angles and dihedrals

  [[nodiscard]] const Links& bonds() const { return links[0]; }
  /// For each particle, those that it is bonded to.
  [[nodiscard]] std::vector<std::vector<Neighbour>> bond_graph(int particles) const;
  /// Those that are given. Where there are none, every path along bonds of one name.
  [[nodiscard]] Links of_arity(int arity, int particles) const;
  /// For each particle, the others that are up to `most_bonds` away.
  [[nodiscard]] std::vector<std::vector<Exclusions::Entry>> within(int most_bonds,
                                                                   int particles) const;
};

}  // namespace perrin
