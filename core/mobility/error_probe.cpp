#include "core/mobility/error_probe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ewald/exact_sum.hpp"
#include "core/ewald/scalar_columns.hpp"

namespace perrin {
namespace {

/// Enough for a standard error of 2% in an even suspension.
constexpr int kTargets = 384;
/// In a small cluster a few collective modes carry the error, so one set of forces says little.
constexpr int kFewestForces = 10000;

/// Returns false for a column of zeros.
bool normalise(std::span<Vec3d> column, double components) {
  double sum = 0;
  for (const Vec3d f : column) sum += dot(f, f);
  if (sum == 0) return false;
  const double scale = std::sqrt(components * static_cast<double>(column.size()) / sum);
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

ErrorProbe::ErrorProbe(Suspension suspension, std::vector<Vec3d> positions,
                       std::span<const Vec3d> own_forces, double tolerance)
    : suspension_(std::move(suspension)),
      positions_(std::move(positions)),
      random_columns_(std::clamp(kFewestForces / static_cast<int>(positions_.size()), 1, 8)),
      forces_(random_columns_ * positions_.size()),
      targets_(choose_targets(static_cast<int>(positions_.size()))) {
  const bool scalar = suspension_.interaction.is_scalar();
  const NormalSource source{0, RandomStream::kProbeForces};
#pragma omp parallel for
  for (std::size_t i = 0; i < forces_.size(); ++i) {
    const auto normals = source.draw<float>(i).first_three().as<double>();
    forces_[i] = scalar ? Vec3d{normals.x, 0, 0} : normals;
  }
  normalise(forces_, scalar ? 1 : 3);

  const std::size_t random_count = forces_.size();
  for (std::size_t i = 0; !own_forces.empty() && i < positions_.size(); ++i) {
    forces_.push_back(scalar ? Vec3d{own_forces[i / 3][static_cast<int>(i % 3)], 0, 0}
                             : own_forces[i]);
  }
  if (!normalise(std::span(forces_).subspan(random_count), scalar ? 1 : 3))
    forces_.resize(random_count);
  exact_ = exact_sum(suspension_.box, suspension_.radius, suspension_.interaction, positions_,
                     forces_, targets_, tolerance / 30);
}

std::array<double, 2> ErrorProbe::squared_errors(ConstBlock result, std::size_t column,
                                                 Device& device) const {
  const Interaction& interaction = suspension_.interaction;
  const bool scalar = interaction.is_scalar();
  const std::size_t count = targets_.size();
  std::vector<int> rows = targets_;
  for (std::size_t t = 0; scalar && t < count; ++t) {
    rows.push_back(static_cast<int>(positions_.size()) + targets_[t] / 3);
  }
  const std::vector<Vec3d> found = rows_of(result, rows, device);
  const Vec3d* exact = &exact_[column * rows.size()];
  // A point counts as a sphere whose radius is the spacing.
  const double length = interaction.kernel ? kSpacingOfPoints : 1;
  std::array<double, 2> squares{};
  for (std::size_t t = 0; t < count; ++t) {
    const double weight = length * (scalar ? length : suspension_.radius_of(targets_[t]));
    const Vec3d miss = weight * (found[t] - exact[t]);
    squares[0] += dot(miss, miss) / (scalar ? 1 : 3);
    if (!scalar) continue;
    squares[1] += std::pow(length * (found[count + t][targets_[t] % 3] - exact[count + t].x), 2);
  }
  return squares;
}

double ErrorProbe::error_of(EwaldOperator& mobility, Device& device) const {
  const Interaction& interaction = suspension_.interaction;
  const auto particles = static_cast<int>(positions_.size());
  const Buffer<Vec3d> positions = device.upload<Vec3d>(positions_);
  Buffer<Vec3d> in(device.memory());
  Buffer<Vec3d> out(device.memory());
  const Block sources = as_block(in, source_length(interaction, particles));
  const Block result = as_block(out, result_length(interaction, particles));
  mobility.set_positions({positions.data(), particles, 1});

  std::array<double, 4> squares{};  // for random sources, and then for the run's own
  std::vector<double> scalars(interaction.is_scalar() ? 3 * sources.size() : 0);
  for (std::size_t column = 0; column * particles < forces_.size(); ++column) {
    const Vec3d* given = &forces_[column * particles];
    for (int i = 0; !scalars.empty() && i < particles; ++i) scalars[i] = given[i].x;
    device.copy(sources.data, scalars.empty() ? &given->x : scalars.data(), sources.bytes());
    mobility.apply({sources, 1, std::nullopt, 1, result});
    const auto [of_vectors, of_potentials] = squared_errors(result, column, device);
    const bool random = std::cmp_less(column, random_columns_);
    squares[random ? 0 : 2] += of_vectors / (random ? random_columns_ : 1);
    squares[random ? 1 : 3] += of_potentials / (random ? random_columns_ : 1);
  }
  const double total = squares[0] + squares[1] + squares[2] + squares[3];
  if (std::isnan(total)) return total;
  return std::sqrt(std::ranges::max(squares) / static_cast<double>(targets_.size()));
}

}  // namespace perrin
