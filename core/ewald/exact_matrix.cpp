#include "core/ewald/exact_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "core/math/constants.hpp"
#include "core/math/site.hpp"

namespace perrin::exact {
namespace {

constexpr std::size_t kFewestForThreads = 32;

/// In units of the cube root of the volume. It gives a pair about four images and some hundreds of
/// modes, which cost alike.
constexpr double kCutoff = 1;

std::array<double, 6> tensor_of(PairMobility pair, Vec3d d) {
  const Vec3d e = pair.dyad * d;
  return {pair.identity + e.x * d.x,
          pair.identity + e.y * d.y,
          pair.identity + e.z * d.z,
          e.x * d.y,
          e.x * d.z,
          e.y * d.z};
}

/// The sum over modes of weight cos(k . (x_i - x_j)), from the two particles' phases.
PERRIN_EXACT_LOOP std::array<double, 6> wave_part(const double* first, const double* second,
                                                  const double* weights, std::size_t modes) {
  double xx = 0;
  double yy = 0;
  double zz = 0;
  double xy = 0;
  double xz = 0;
  double yz = 0;
#pragma omp simd reduction(+ : xx, yy, zz, xy, xz, yz)
  for (std::size_t m = 0; m < modes; ++m) {
    const double cosine = first[m] * second[m] + first[modes + m] * second[modes + m];
    xx += cosine * weights[m];
    yy += cosine * weights[modes + m];
    zz += cosine * weights[2 * modes + m];
    xy += cosine * weights[3 * modes + m];
    xz += cosine * weights[4 * modes + m];
    yz += cosine * weights[5 * modes + m];
  }
  return {xx, yy, zz, xy, xz, yz};
}

PairMobility near_pair(const PairPolynomial& screening, double r_squared) {
  const double t = screening.scale * r_squared + screening.offset;
  PairMobility sum{0, 0};
  for (const PairMobility term : screening.terms) {
    sum = {sum.identity * t + term.identity, sum.dyad * t + term.dyad};
  }
  const PairMobility open = open_space_pair(r_squared);
  return {sum.identity + open.identity, sum.dyad + open.dyad};
}

}  // namespace

MatrixSum::MatrixSum(const Box& box, double radius, double pair_accuracy)
    : box_(box.reduced().scaled(1 / radius)),
      radius_(radius),
      split_(split_for(std::max(2.0, kCutoff * std::cbrt(box_.volume())), box_, pair_accuracy)),
      screening_(fit_screening(split_)),
      reach_{} {
  for (int axis = 0; axis < 3; ++axis) {
    reach_[axis] = split_.cutoff / box_.widths()[axis];
    highest_[axis] = static_cast<int>(split_.wave_cutoff() * box_.lengths()[axis] / kTwoPi);
  }
  list_modes();
}

void MatrixSum::list_modes() {
  std::vector<Tensor> tensors;
  for (int x = 0; x <= highest_.x; ++x) {
    for (int y = x == 0 ? 0 : -highest_.y; y <= highest_.y; ++y) {
      for (int z = x == 0 && y == 0 ? 1 : -highest_.z; z <= highest_.z; ++z) {
        const Vec3d k = kTwoPi * box_.reciprocal().combine(Vec3i{x, y, z}.as<double>());
        if (norm(k) > split_.wave_cutoff()) continue;
        const double k2 = dot(k, k);
        const double weight = 2 * (1 - k2 / 3) * split_.stokeslet(k2) / box_.volume();
        modes_.push_back({x, y, z});
        tensors.push_back(tensor_of({weight, -weight / k2}, k));
      }
    }
  }
  for (int component = 0; component < 6; ++component) {
    for (const Tensor& tensor : tensors) weights_.push_back(tensor[component]);
  }
}

void MatrixSum::fill_phases(std::size_t particle) {
  std::array<std::vector<std::complex<double>>, 3> powers;
  for (int axis = 0; axis < 3; ++axis) {
    const int middle = highest_[axis];
    const std::complex<double> turn = std::polar(1.0, kTwoPi * fractions_[particle][axis]);
    powers[axis].assign(2 * middle + 1, 1);
    for (int n = 1; n <= middle; ++n) {
      powers[axis][middle + n] = powers[axis][middle + n - 1] * turn;
      powers[axis][middle - n] = std::conj(powers[axis][middle + n]);
    }
  }
  const std::size_t modes = modes_.size();
  for (std::size_t m = 0; m < modes; ++m) {
    const Vec3i at = modes_[m] + highest_;
    const std::complex<double> phase = powers[0][at.x] * powers[1][at.y] * powers[2][at.z];
    phases_[2 * particle * modes + m] = phase.real();
    phases_[(2 * particle + 1) * modes + m] = phase.imag();
  }
}

MatrixSum::Tensor MatrixSum::near_part(Vec3d fraction) const {
  Vec3i first{};
  Vec3i last{};
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = static_cast<int>(std::ceil(-fraction[axis] - reach_[axis]));
    last[axis] = static_cast<int>(std::floor(-fraction[axis] + reach_[axis]));
  }
  Tensor sum{};
  for (int x = first.x; x <= last.x; ++x) {
    for (int y = first.y; y <= last.y; ++y) {
      for (int z = first.z; z <= last.z; ++z) {
        const Vec3d d = box_.cartesian(fraction + Vec3i{x, y, z}.as<double>());
        if (dot(d, d) >= split_.cutoff * split_.cutoff) continue;
        const Tensor image = tensor_of(near_pair(screening_, dot(d, d)), d);
        for (int component = 0; component < 6; ++component) sum[component] += image[component];
      }
    }
  }
  return sum;
}

void MatrixSum::fill(std::span<const Vec3d> positions, double* matrix) {
  constexpr std::array<std::array<int, 3>, 3> kComponent{{{0, 3, 4}, {3, 1, 5}, {4, 5, 2}}};
  const std::size_t count = positions.size();
  const std::size_t modes = modes_.size();
  fractions_.resize(count);
  phases_.resize(2 * modes * count);
#pragma omp parallel if (count >= kFewestForThreads)
  {
#pragma omp for
    for (std::size_t i = 0; i < count; ++i) {
      // A run that has blown up is reported later; until then any place will do.
      fractions_[i] = Site<double>::at(box_.fractional(1 / radius_ * positions[i]), 0).fraction();
      fill_phases(i);
    }
#pragma omp for schedule(dynamic)
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t i = j; i < count; ++i) {
        const Tensor near = near_part(fractions_[i] - fractions_[j]);
        const Tensor wave = wave_part(phases_.data() + 2 * modes * i,
                                      phases_.data() + 2 * modes * j, weights_.data(), modes);
        for (int column = 0; column < 3; ++column) {
          for (int row = 0; row < 3; ++row) {
            const int component = kComponent[column][row];
            matrix[(3 * j + column) * 3 * count + 3 * i + row] = near[component] + wave[component];
          }
        }
      }
    }
  }
}

}  // namespace perrin::exact
