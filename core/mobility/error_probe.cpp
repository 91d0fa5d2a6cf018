#include "core/mobility/error_probe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ewald/exact_sum.hpp"

namespace perrin {
namespace {

/// Enough for a standard error of 2% in an even suspension.
constexpr int kTargets = 384;
/// In a small cluster a few collective modes carry the error, so one set of forces says little.
constexpr int kFewestForces = 10000;

/// Returns false for a column of zeros.
bool normalise(std::span<Vec3d> column) {
  double sum = 0;
  for (const Vec3d f : column) sum += dot(f, f);
  if (sum == 0) return false;
  const double scale = std::sqrt(3.0 * static_cast<double>(column.size()) / sum);
  for (Vec3d& f : column) f = scale * f;
  return true;
}

/// One from each of kTargets equal runs of the input order, so that every part of a file is seen.
std::vector<int> choose_targets(int particles) {
  const int count = std::min(particles, kTargets);
  const NormalSource source{0, RandomStream::kProbeTargets};
  std::vector<int> targets;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = i * particles / count;
    const std::int64_t choices = (i + 1) * particles / count - first;
    targets.push_back(static_cast<int>(first + source.bits(i).v[0] % choices));
  }
  return targets;
}

std::vector<Vec3d> rows_of(ConstBlock column, const std::vector<int>& rows, Device& device) {
  constexpr std::size_t kRowsWorthACopy = 256;
  std::vector<Vec3d> whole;
  if (column.size() < kRowsWorthACopy * rows.size())
    whole = device.download(column.data, column.size());
  std::vector<Vec3d> found(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (whole.empty()) {
      device.copy(&found[i], column.data + rows[i], sizeof(Vec3d));
    } else {
      found[i] = whole[rows[i]];
    }
  }
  device.synchronize();
  return found;
}

}  // namespace

ErrorProbe::ErrorProbe(const Box& box, double radius, std::vector<Vec3d> positions,
                       std::span<const Vec3d> own_forces, double tolerance)
    : positions_(std::move(positions)),
      random_columns_(std::clamp(kFewestForces / static_cast<int>(positions_.size()), 1, 8)),
      forces_(random_columns_ * positions_.size()),
      targets_(choose_targets(static_cast<int>(positions_.size()))) {
  const NormalSource source{0, RandomStream::kProbeForces};
#pragma omp parallel for
  for (std::size_t i = 0; i < forces_.size(); ++i) {
    forces_[i] = source.draw<float>(i).first_three().as<double>();
  }
  normalise(forces_);

  const std::size_t random_count = forces_.size();
  forces_.insert(forces_.end(), own_forces.begin(), own_forces.end());
  if (!normalise(std::span(forces_).subspan(random_count))) forces_.resize(random_count);
  exact_ = exact_velocities(box, radius, positions_, forces_, targets_, tolerance / 30);
}

double ErrorProbe::error_of(EwaldOperator& mobility, Device& device) const {
  const auto particles = static_cast<int>(positions_.size());
  const Buffer<Vec3d> positions = device.upload<Vec3d>(positions_);
  Buffer<Vec3d> storage(device.memory());
  const Block both = as_block(storage, particles, 2);
  const Block forces = both.slice(0);
  const Block velocities = both.slice(1);
  mobility.set_positions({positions.data(), particles, 1});

  double random_squares = 0;
  double own_squares = 0;
  for (std::size_t column = 0; column * particles < forces_.size(); ++column) {
    device.copy(forces.data, &forces_[column * particles], forces.bytes());
    mobility.apply({forces, 1, std::nullopt, 1, velocities});
    const std::vector<Vec3d> found = rows_of(velocities, targets_, device);
    for (std::size_t t = 0; t < targets_.size(); ++t) {
      const Vec3d miss = found[t] - exact_[column * targets_.size() + t];
      (std::cmp_less(column, random_columns_) ? random_squares : own_squares) += dot(miss, miss);
    }
  }
  return std::sqrt(std::max(random_squares / random_columns_, own_squares) /
                   (3.0 * static_cast<double>(targets_.size())));
}

}  // namespace perrin
