#include "core/dynamics/topology.hpp"

#include <algorithm>

namespace perrin {

double longest_bond(const Box& box) {
  if (box.is_open()) return HUGE_VAL;
  const Vec3d lengths = box.reduced().lengths();
  return 0.45 * std::min({lengths.x, lengths.y, lengths.z});
}

Topology::Topology() : links{Links{"bonds", 2}, Links{"angles", 3}, Links{"dihedrals", 4}} {}

std::vector<std::vector<Topology::Neighbour>> Topology::bond_graph(int particles) const {
  std::vector<std::vector<Neighbour>> graph(particles);
  for (std::size_t n = 0; n < bonds().size(); ++n) {
    const std::span<const int> ends = bonds()[n];
    graph[ends[0]].push_back({ends[1], bonds().name_of[n]});
    graph[ends[1]].push_back({ends[0], bonds().name_of[n]});
  }
  return graph;
}

Links Topology::of_arity(int arity, int particles) const {
  Links found = links.at(arity - 2);
  if (found.size() > 0 || arity == 2) return found;
  found.names = bonds().names;
  const auto graph = bond_graph(particles);
  std::vector<int> path;
  const auto extend = [&](const auto& self, int particle, int name) -> void {
    if (std::ranges::count(path, particle) > 0) return;
    path.push_back(particle);
    if (std::ssize(path) < arity) {
      for (const Neighbour next : graph[particle]) {
        if (path.size() == 1 || next.name == name) self(self, next.particle, next.name);
      }
    } else if (path.front() < particle) {  // each path is met from both ends
      found.members.insert(found.members.end(), path.begin(), path.end());
      found.name_of.push_back(name);
    }
    path.pop_back();
  };
  for (int first = 0; first < particles; ++first) extend(extend, first, 0);
  return found;
}

std::vector<std::vector<Exclusions::Entry>> Topology::within(int most_bonds, int particles) const {
  const auto graph = bond_graph(particles);
  std::vector<std::vector<Exclusions::Entry>> rows(particles);
  for (int first = 0; first < particles; ++first) {
    auto& row = rows[first] = {{first, 0}};
    for (std::size_t n = 0; n < row.size() && row[n].bonds < most_bonds; ++n) {
      for (const Neighbour next : graph[row[n].partner]) {
        if (std::ranges::count(row, next.particle, &Exclusions::Entry::partner) > 0) continue;
        row.push_back({next.particle, row[n].bonds + 1});
      }
    }
    row.erase(row.begin());
  }
  return rows;
}

}  // namespace perrin
