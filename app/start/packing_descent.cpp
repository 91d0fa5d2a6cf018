// Descent with momentum on the energy of harmonic spheres. The spheres are slightly inflated, so
// the true overlaps are gone long before the slow approach to the minimum.

#include "app/start/packing_descent.hpp"

#include <cmath>
#include <limits>
#include <memory>

namespace perrin::packing {
namespace {

/// Tried in turn. The first takes a volume fraction of 0.6 to 0.618, well short of jamming at 0.64;
/// the others are for boxes that jam sooner.
constexpr std::array kInflations{1.01, 1.002, 1.0003};
constexpr double kMomentum = 0.9;
/// Displacement for a unit of overlap. Twelve contacts have modes of stiffness up to 8, and the
/// descent is stable below 2 (1 + momentum) / stiffness.
constexpr double kStepSize = 0.4;
constexpr double kUsualContacts = 12;
constexpr double kLongestMove = 0.2;  ///< in radii
constexpr double kSkin = 0.25;        ///< in radii
/// The spheres are jammed when this many steps do not lower the energy by a tenth.
constexpr int kPatience = 100;

struct Progress {
  double energy = 0;
  std::size_t overlaps = 0;  ///< of the true spheres
  std::size_t strays = 0;    ///< spheres that have left their skin
};

class Descent {
 public:
  Descent(const Box& box, Arrangement& arrangement)
      : box_(box),
        spheres_(arrangement.spheres),
        particles_(arrangement.particles),
        moves_(spheres_.size()) {}

  bool run(double inflation) {
    list_neighbours();
    double last_energy = std::numeric_limits<double>::infinity();
    for (int step = 1;; ++step) {
      const Progress progress = plan_moves(inflation);
      if (progress.overlaps == 0 && progress.strays == 0) return true;
      if (step % kPatience == 0) {
        if (progress.energy > 0.9 * last_energy) return false;
        last_energy = progress.energy;
      }
      // A stray seldom meets a sphere that is not on its list, so a few are let be until the
      // answer depends on them.
      const bool is_stale = progress.overlaps == 0 || (step + 1) % kPatience == 0 ||
                            progress.strays > spheres_.size() / 100;
      if (progress.overlaps > 0) move();
      if (is_stale && progress.strays > 0) list_neighbours();
    }
  }

 private:
  void list_neighbours() {
    neighbours_.reset();
    const SphereGrid grid(box_, spheres_);
    spheres_ = grid.spheres();
    listed_ = grid.spheres();
    particles_ = permuted(particles_, grid.order());
    moves_ = permuted(moves_, grid.order());
    neighbours_ = std::make_unique<NeighbourList>(box_, grid, 1 + kSkin);
  }

  void plan_move(std::size_t i, double inflation, Progress& progress) {
    const Sphere sphere = spheres_[i];
    Vec3d force{};
    double energy = 0;
    int contacts = 0;
    int overlaps = 0;
    neighbours_->for_each(i, [&](int j, const Vec3d& shift) {
      const Vec3d d = sphere.position - spheres_[j].position - shift;
      const double distance = norm(d) + std::numeric_limits<double>::min();
      const double touching = sphere.radius + spheres_[j].radius;
      const double excess = inflation * touching - distance;
      const double depth = (excess + std::abs(excess)) / 2;  // max(0, excess) without a branch
      force += depth / distance * d;
      energy += depth * depth;
      contacts += static_cast<int>(excess > 0);
      overlaps += static_cast<int>(distance < touching);
    });
    // A large sphere among small ones has many contacts, and needs a shorter step to stay stable.
    const double step_size =
        kStepSize * kUsualContacts / std::max<double>(kUsualContacts, contacts);
    // A free sphere stops: coasting would only wear out the neighbour list.
    Vec3d move = (contacts > 0 ? kMomentum : 0) * moves_[i] + step_size * force;
    const double longest = kLongestMove * sphere.radius;
    if (dot(move, move) > longest * longest) move = longest / norm(move) * move;
    moves_[i] = move;

    const Vec3d drift = sphere.position - listed_[i].position;
    const double skin = kSkin * sphere.radius;
    progress.energy += energy;
    progress.overlaps += overlaps;
    progress.strays += static_cast<std::size_t>(dot(drift, drift) > skin * skin);
  }

  /// Sums in blocks of a fixed size, so that the threads do not change the rounding.
  Progress plan_moves(double inflation) {
    constexpr std::size_t kBlockSize = 1024;
    const std::size_t count = spheres_.size();
    std::vector<Progress> blocks((count + kBlockSize - 1) / kBlockSize);
#pragma omp parallel for schedule(guided) if (count >= kParallelFrom)
    for (std::size_t first = 0; first < count; first += kBlockSize) {
      Progress block;
      for (std::size_t i = first; i < std::min(first + kBlockSize, count); ++i) {
        plan_move(i, inflation, block);
      }
      blocks[first / kBlockSize] = block;
    }
    Progress total;
    for (const Progress& block : blocks) {
      total.energy += block.energy;
      total.overlaps += block.overlaps;
      total.strays += block.strays;
    }
    return total;
  }

  void move() {
#pragma omp parallel for if (spheres_.size() >= kParallelFrom)
    for (std::size_t i = 0; i < spheres_.size(); ++i) spheres_[i].position += moves_[i];
  }

  const Box& box_;
  std::vector<Sphere>& spheres_;
  std::vector<int>& particles_;
  std::vector<Vec3d> moves_;
  std::vector<Sphere> listed_;  ///< where the spheres were when their neighbours were listed
  std::unique_ptr<NeighbourList> neighbours_;
};

}  // namespace

bool push_apart(const Box& box, Arrangement& arrangement) {
  Descent descent(box, arrangement);
  return std::any_of(kInflations.begin(), kInflations.end(),
                     [&](double inflation) { return descent.run(inflation); });
}

}  // namespace perrin::packing
