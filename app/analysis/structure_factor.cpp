#include "app/analysis/structure_factor.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <array>
#include <complex>
#include <functional>
#include <utility>

#include "core/math/constants.hpp"

namespace perrin {
namespace {

using Complex = std::complex<double>;

constexpr int kTile = 32;
constexpr std::size_t kParticlesPerTask = 8 * kTile;

/// exp(2 pi i n s) for one n and a tile of particles. Single precision is far below the noise.
struct Phases {
  std::array<float, kTile> real, imaginary;
};

/// exp(i q.r) is a product over the axes, and many waves share each factor.
class DensityWaves {
 public:
  DensityWaves(const Box& box, std::span<const Wave> waves) : box_(box), rows_(waves.size()) {
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<int>& numbers = numbers_[axis];
      for (const Wave& wave : waves) numbers.push_back(wave.mode[axis]);
      std::ranges::sort(numbers);
      numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
      for (std::size_t w = 0; w < waves.size(); ++w) {
        rows_[w][axis] = static_cast<int>(std::ranges::lower_bound(numbers, waves[w].mode[axis]) -
                                          numbers.begin());
      }
    }
  }

  /// rho(q) of some particles, for each wave. The result does not depend on the threads.
  [[nodiscard]] std::vector<Complex> of(std::span<const Vec3d> positions,
                                        std::span<const int> particles) const {
    return tbb::parallel_deterministic_reduce(
        tbb::blocked_range<std::size_t>(0, particles.size(), kParticlesPerTask),
        std::vector<Complex>(rows_.size()),
        [&](const auto& range, std::vector<Complex> sums) {
          std::array<std::vector<Phases>, 3> tables;
          for (std::size_t first = range.begin(); first < range.end(); first += kTile) {
            const auto tile =
                particles.subspan(first, std::min<std::size_t>(kTile, range.end() - first));
            for (int axis = 0; axis < 3; ++axis) tabulate(tables[axis], axis, positions, tile);
            add_products(sums, tables);
          }
          return sums;
        },
        [](std::vector<Complex> sums, const std::vector<Complex>& more) {
          std::ranges::transform(sums, more, sums.begin(), std::plus());
          return sums;
        });
  }

 private:
  void tabulate(std::vector<Phases>& table, int axis, std::span<const Vec3d> positions,
                std::span<const int> tile) const {
    const std::vector<int>& numbers = numbers_[axis];
    table.assign(numbers.size(), {});
    for (std::size_t lane = 0; lane < tile.size(); ++lane) {
      const double fraction = box_.fractional(positions[tile[lane]])[axis];
      const double angle = kTwoPi * (fraction - std::floor(fraction));
      const Complex turn = std::polar(1.0, angle);
      Complex phase;
      for (std::size_t row = 0; row < numbers.size(); ++row) {
        const bool follows = row > 0 && numbers[row] == numbers[row - 1] + 1;
        phase = follows ? phase * turn : std::polar(1.0, angle * numbers[row]);
        table[row].real[lane] = static_cast<float>(phase.real());
        table[row].imaginary[lane] = static_cast<float>(phase.imag());
      }
    }
  }

  void add_products(std::vector<Complex>& sums,
                    const std::array<std::vector<Phases>, 3>& tables) const {
    for (std::size_t wave = 0; wave < rows_.size(); ++wave) {
      const Phases& x = tables[0][rows_[wave].x];
      const Phases& y = tables[1][rows_[wave].y];
      const Phases& z = tables[2][rows_[wave].z];
      float real = 0;
      float imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
      for (int i = 0; i < kTile; ++i) {
        const float xy_real = x.real[i] * y.real[i] - x.imaginary[i] * y.imaginary[i];
        const float xy_imaginary = x.real[i] * y.imaginary[i] + x.imaginary[i] * y.real[i];
        real += xy_real * z.real[i] - xy_imaginary * z.imaginary[i];
        imaginary += xy_real * z.imaginary[i] + xy_imaginary * z.real[i];
      }
      sums[wave] += Complex(real, imaginary);
    }
  }

  Box box_;
  std::array<std::vector<int>, 3> numbers_;  ///< that occur along each axis, in order
  std::vector<Vec3i> rows_;                  ///< for each wave, where its numbers are in those
};

}  // namespace

StructureFactor::StructureFactor(WaveShells shells, std::span<const int> type_of, std::size_t types)
    : shells_(std::move(shells)),
      groups_(type_of, types),
      members_(groups_.size()),
      average_(groups_, shells_.size()) {
  for (int i = 0; i < static_cast<int>(type_of.size()); ++i) members_[groups_.of(i)].push_back(i);
}

void StructureFactor::add(const Box& box, std::span<const Vec3d> positions, int waves_per_shell) {
  shells_.fit(box);
  const std::vector<Wave> waves = shells_.draw(waves_per_shell);
  const DensityWaves density(shells_.box(), waves);
  std::vector<std::vector<Complex>> by_group;
  by_group.reserve(members_.size());
  for (const std::vector<int>& group : members_) by_group.push_back(density.of(positions, group));

  average_.start_frame();
  std::vector<double> sums;
  for (std::size_t w = 0; w < waves.size(); ++w) {
    sums.clear();
    for (const std::vector<Complex>& a : by_group) {
      for (const std::vector<Complex>& b : by_group) sums.push_back((a[w] * conj(b[w])).real());
    }
    average_.add_pair_sums(waves[w].shell, norm(waves[w].q), groups_, sums);
  }
}

}  // namespace perrin
