#include "app/analysis/hydrodynamic_function.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

namespace perrin {
namespace {

constexpr double kMostVectorsAtOnce = 1 << 24;
constexpr double kMostWavesAtOnce = 8;

}  // namespace

HydrodynamicFunction::HydrodynamicFunction(WaveShells shells, std::span<const int> type_of,
                                           std::size_t types)
    : shells_(std::move(shells)), groups_(type_of, types), average_(groups_, shells_.size()) {}

int HydrodynamicFunction::columns_at_once() const {
  return 2 * static_cast<int>(
                 std::clamp(kMostVectorsAtOnce / (2 * groups_.particles()), 1.0, kMostWavesAtOnce));
}

void HydrodynamicFunction::add(const Box& box, std::span<const Vec3d> positions,
                               const Product& product, int waves_per_shell) {
  shells_.fit(box);
  const std::vector<Wave> waves = shells_.draw(waves_per_shell);
  const std::size_t particles = positions.size();
  const std::size_t groups = groups_.size();
  const std::size_t batch = columns_at_once() / 2;

  average_.start_frame();
  for (std::size_t first = 0; first < waves.size(); first += batch) {
    const auto some = std::span(waves).subspan(first, std::min(batch, waves.size() - first));
    std::vector<std::complex<double>> phases(some.size() * particles);  // [wave][particle]
    tbb::parallel_for(std::size_t{0}, phases.size(), [&](std::size_t k) {
      phases[k] = std::polar(1.0, dot(some[k / particles].q, positions[k % particles]));
    });
    const auto direction = [&](std::size_t wave) { return 1 / norm(some[wave].q) * some[wave].q; };

    std::vector<double> sums(some.size() * groups * groups);  // [wave][pushed][moved]
    for (int pushed = 0; pushed < groups_.size(); ++pushed) {
      if (groups_.count(pushed) == 0) continue;
      std::vector<Vec3d> forces(2 * phases.size());
      tbb::parallel_for(std::size_t{0}, some.size(), [&](std::size_t wave) {
        const Vec3d along = direction(wave);
        for (std::size_t i = 0; i < particles; ++i) {
          if (groups_.of(i) != pushed) continue;
          forces[2 * wave * particles + i] = phases[wave * particles + i].real() * along;
          forces[(2 * wave + 1) * particles + i] = phases[wave * particles + i].imag() * along;
        }
      });
      const std::vector<Vec3d> velocities = product(forces);
      tbb::parallel_for(std::size_t{0}, some.size(), [&](std::size_t wave) {
        const Vec3d along = direction(wave);
        std::vector<double> by_group(groups);
        for (std::size_t i = 0; i < particles; ++i) {
          const std::complex<double> phase = phases[wave * particles + i];
          by_group[groups_.of(i)] +=
              dot(along, phase.real() * velocities[2 * wave * particles + i] +
                             phase.imag() * velocities[(2 * wave + 1) * particles + i]);
        }
        std::ranges::copy(by_group, &sums[(wave * groups + pushed) * groups]);
      });
    }
    for (std::size_t wave = 0; wave < some.size(); ++wave) {
      average_.add_pair_sums(some[wave].shell, norm(some[wave].q), groups_,
                             std::span(sums).subspan(wave * groups * groups, groups * groups));
    }
  }
}

}  // namespace perrin
