#include "app/analysis/wave_shells.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

#include "core/math/constants.hpp"

namespace perrin {
namespace {

/// A shell is listed if the block of modes around it has no more than this many.
constexpr double kMostModesToSearch = 1 << 19;
/// Otherwise modes are drawn from that block, of which the n-th shell fills about 1 / n.
constexpr int kDrawsPerWaveAndShell = 20;
constexpr double kHighestMode = 1 << 30;

}  // namespace

WaveShells::WaveShells(const Box& box, double most, int shells)
    : box_(box.reduced()), thickness_(most / shells), shells_(shells) {
  fill();
}

void WaveShells::fit(const Box& box) {
  if (box.reduced().vectors() == box_.vectors()) return;
  box_ = box.reduced();
  fill();
}

void WaveShells::fill() {
  for (int shell = 0; shell < size(); ++shell) {
    Vec3i bound{};
    double modes = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double highest = (shell + 1) * thickness_ * box_.lengths()[axis] / kTwoPi;
      bound[axis] = static_cast<int>(std::min(highest, kHighestMode));
      modes *= 2.0 * bound[axis] + 1;
    }
    const bool listed = modes <= kMostModesToSearch;
    shells_[shell] = {bound, listed, listed ? list(shell, bound) : std::vector<Wave>{}};
  }
}

std::optional<Wave> WaveShells::wave_in(int shell, Vec3i mode) const {
  const Vec3d q = kTwoPi * box_.reciprocal().combine(mode.as<double>());
  const double depth = norm(q) / thickness_ - shell;
  if (depth <= 0 || depth > 1) return std::nullopt;
  return Wave{shell, mode, q};
}

std::vector<Wave> WaveShells::list(int shell, Vec3i bound) const {
  std::vector<Wave> members;
  for (int x = 0; x <= bound.x; ++x) {
    for (int y = -bound.y; y <= bound.y; ++y) {
      for (int z = -bound.z; z <= bound.z; ++z) {
        if (std::tuple(x, y, z) < std::tuple(0, 0, 0)) continue;
        if (const auto wave = wave_in(shell, {x, y, z})) members.push_back(*wave);
      }
    }
  }
  return members;
}

std::vector<Wave> WaveShells::draw(int count) {
  std::vector<Wave> waves;
  for (int shell = 0; shell < size(); ++shell) {
    const auto& [bound, listed, members] = shells_[shell];
    if (listed) {
      std::sample(members.begin(), members.end(), std::back_inserter(waves), count, random_);
      continue;
    }
    const auto within = [&](int most) {
      return std::uniform_int_distribution(-most, most)(random_);
    };
    const std::size_t wanted = waves.size() + count;
    for (int left = kDrawsPerWaveAndShell * count * (shell + 1); left > 0 && waves.size() < wanted;
         --left) {
      const Vec3i mode{within(bound.x), within(bound.y), within(bound.z)};
      if (const auto wave = wave_in(shell, mode)) waves.push_back(*wave);
    }
  }
  return waves;
}

}  // namespace perrin
