// Random sequential addition in parallel rounds. In a round, every waiting sphere draws a place
// that is clear of those already added. Clashes among the new places are then settled as if the
// spheres had come one by one, so the statistics are exactly those of the serial process.

#include "app/start/packing_addition.hpp"

#include <Random123/philox.h>

#include <Random123/uniform.hpp>
#include <cmath>
#include <map>
#include <numeric>

namespace perrin::packing {
namespace {

constexpr std::uint64_t kPackingStream = 0x7061636b696e67;  // "packing"
constexpr std::size_t kBatchSize = 128;
constexpr double kSizeClassRatio = 1.25;

enum class Fate : std::uint8_t { kUndecided, kAdded, kWaits };

/// Particles in classes of like radius, from the largest class to the smallest.
std::map<int, std::vector<int>> size_classes(std::span<const double> radii) {
  const double largest = *std::max_element(radii.begin(), radii.end());
  std::map<int, std::vector<int>> classes;
  std::vector<int>* members = nullptr;
  for (std::size_t i = 0; i < radii.size(); ++i) {
    if (i == 0 || radii[i] != radii[i - 1]) {
      const double steps = std::log(largest / radii[i]) / std::log(kSizeClassRatio);
      members = &classes[static_cast<int>(steps)];
    }
    members->push_back(static_cast<int>(i));
  }
  return classes;
}

/// A sphere is added unless it overlaps one that comes before it in the grid's input and is added.
/// Each sweep settles at least the next link of every chain of clashes.
void settle_clashes(const Box& box, const SphereGrid& grid, std::vector<Fate>& fates) {
  const NeighbourList clashes(box, grid, 1);
  const std::vector<int>& turn = grid.order();
  while (std::find(fates.begin(), fates.end(), Fate::kUndecided) != fates.end()) {
    const std::vector<Fate> before = fates;
#pragma omp parallel for if (fates.size() >= kParallelFrom)
    for (std::size_t i = 0; i < fates.size(); ++i) {
      if (before[i] != Fate::kUndecided) continue;
      Fate fate = Fate::kAdded;
      clashes.for_each(i, [&](int j, Vec3d /*shift*/) {
        if (turn[j] > turn[i] || before[j] == Fate::kWaits || fate == Fate::kWaits) return;
        fate = before[j] == Fate::kAdded ? Fate::kWaits : Fate::kUndecided;
      });
      fates[i] = fate;
    }
  }
}

class Addition {
 public:
  Addition(const Box& box, std::span<const double> radii, double scale, std::uint64_t seed,
           int attempt)
      : box_(box), radii_(radii), scale_(scale), seed_(seed), attempt_(attempt) {
    added_.spheres.reserve(radii.size());
    added_.particles.reserve(radii.size());
  }

  Arrangement run() && {
    for (auto& [size_class, waiting] : size_classes(radii_)) {
      for (; !waiting.empty(); ++round_) waiting = add_round(waiting);
    }
    return std::move(added_);
  }

 private:
  [[nodiscard]] Sphere draw_place(int particle, int draw) const {
    const auto word = [](int value) { return static_cast<std::uint64_t>(value); };
    const auto bits = r123::Philox4x64()(
        {{word(particle), word(draw), word(round_), word(attempt_)}}, {{seed_, kPackingStream}});
    const auto uniform = [&](int n) { return r123::u01fixedpt<double>(bits[n]); };
    return {box_.cartesian({uniform(0), uniform(1), uniform(2)}), scale_ * radii_[particle]};
  }

  /// How many draws a sphere gets. At a volume fraction of 0.3 a few in 1000 are clear; where far
  /// fewer are, pushing the spheres apart is quicker than searching.
  [[nodiscard]] int draw_limit(const SphereGrid& obstacles, int particle) const {
    int clear = 0;
    for (int draw = -1; draw > -10000 && clear < 5; --draw) {
      const Sphere place = draw_place(particle, draw);
      clear += static_cast<int>(!obstacles.find_near(place, 1, [](int, Vec3i) { return true; }));
    }
    return clear == 5 ? 20000 : 20;
  }

  /// A sphere that finds no clear place is added at its last draw.
  void draw_clear_places(const SphereGrid& obstacles, int limit, std::span<const int> particles,
                         std::span<Sphere> places, std::span<Fate> fates) const {
    std::fill(fates.begin(), fates.end(), Fate::kAdded);
    std::vector<int> searching(particles.size());
    std::iota(searching.begin(), searching.end(), 0);
    std::vector<int> clear;
    for (int draw = 0; draw < limit && !searching.empty(); ++draw) {
      for (const int i : searching) places[i] = draw_place(particles[i], draw);
      clear = searching;
      obstacles.keep_clear(places, clear);
      for (const int i : clear) fates[i] = Fate::kUndecided;
      std::erase_if(searching, [&](int i) { return fates[i] == Fate::kUndecided; });
    }
  }

  /// Returns the particles that still wait.
  std::vector<int> add_round(const std::vector<int>& waiting) {
    const SphereGrid obstacles(box_, added_.spheres);
    std::vector<Sphere> places(waiting.size());
    std::vector<Fate> fates(waiting.size());
    const int limit = draw_limit(obstacles, waiting.front());
#pragma omp parallel for schedule(dynamic) if (waiting.size() > 2 * kBatchSize)
    for (std::size_t first = 0; first < waiting.size(); first += kBatchSize) {
      const std::size_t size = std::min(kBatchSize, waiting.size() - first);
      draw_clear_places(obstacles, limit, {&waiting[first], size}, {&places[first], size},
                        {&fates[first], size});
    }
    added_.may_overlap |= std::find(fates.begin(), fates.end(), Fate::kAdded) != fates.end();

    const SphereGrid grid(box_, places);
    fates = permuted(fates, grid.order());
    settle_clashes(box_, grid, fates);

    const std::vector<int> particles = permuted(waiting, grid.order());
    std::vector<bool> waits(waiting.size());
    for (std::size_t i = 0; i < fates.size(); ++i) {
      if (fates[i] == Fate::kWaits) {
        waits[grid.order()[i]] = true;
      } else {
        added_.spheres.push_back(grid.spheres()[i]);
        added_.particles.push_back(particles[i]);
      }
    }
    std::vector<int> still_waiting;
    for (std::size_t i = 0; i < waiting.size(); ++i) {
      if (waits[i]) still_waiting.push_back(waiting[i]);
    }
    return still_waiting;
  }

  const Box& box_;
  std::span<const double> radii_;
  double scale_;
  std::uint64_t seed_;
  int attempt_;
  int round_ = 0;
  Arrangement added_;
};

}  // namespace

Arrangement add_at_random(const Box& box, std::span<const double> radii, double scale,
                          std::uint64_t seed, int attempt) {
  return Addition(box, radii, scale, seed, attempt).run();
}

}  // namespace perrin::packing
