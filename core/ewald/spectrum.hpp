#pragma once

#include <cstdint>
#include <vector>

#include "core/ewald/term.hpp"
#include "core/kernels/rpy_window.hpp"

namespace perrin {

/// The stored half of a real mesh's Fourier transform, and what multiplies each of its modes.
template <class Real>
struct Spectrum {
  Vec3i mesh;
  Basis<Real> wave_basis;  ///< 2 pi times the reciprocal lattice
  RpyWindow<Real> window;
  Real inverse_volume;
  std::uint32_t first_id;   ///< random ids below this belong to the particles
  const Real* corrections;  ///< from `spline_corrections`, on the device that uses them

  static Spectrum of(const TermSpec& spec, const Real* corrections) {
    return {spec.mesh,
            spec.box.reciprocal().scaled(2 * std::numbers::pi).as<Real>(),
            RpyWindow<Real>::of(spec.cutoff, spec.shape),
            Real(1 / spec.box.volume()),
            static_cast<std::uint32_t>(spec.particles),
            corrections};
  }

  [[nodiscard]] PERRIN_PORTABLE int stored_z() const { return mesh.z / 2 + 1; }

  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> wave_vector(Vec3i at) const {
    const Vec3i n{2 * at.x > mesh.x ? at.x - mesh.x : at.x,
                  2 * at.y > mesh.y ? at.y - mesh.y : at.y, at.z};
    return wave_basis.combine(n.as<Real>());
  }

  /// The multiplier for FFTs that are unnormalised both ways.
  [[nodiscard]] PERRIN_PORTABLE Real multiplier(Vec3i at) const {
    const Vec3<Real> k = wave_vector(at);
    if (at == Vec3i{0, 0, 0}) return 0;
    return window.green(dot(k, k)) * inverse_volume * corrections[at.x] *
           corrections[mesh.x + at.y] * corrections[mesh.x + mesh.y + at.z];
  }

  /// The plane z = 0 stores both k and -k. The second of the two mirrors the first one's noise.
  [[nodiscard]] PERRIN_PORTABLE bool mirrors(Vec3i at) const {
    return at.z == 0 && (at.x == 0 ? 2 * at.y > mesh.y : 2 * at.x > mesh.x);
  }

  [[nodiscard]] PERRIN_PORTABLE std::uint32_t noise_id(Vec3i at) const {
    if (mirrors(at)) at = {at.x == 0 ? 0 : mesh.x - at.x, at.y == 0 ? 0 : mesh.y - at.y, 0};
    return first_id + static_cast<std::uint32_t>(at.x * mesh.y + at.y) * stored_z() + at.z;
  }
};

/// For each axis in turn, the factor that best undoes the B-splines' smoothing of each mode:
/// d(v) = S(v)^2p / (Sum_j S(v + j)^2p)^2 with S(v) = sinc(pi v), and zero at the Nyquist mode.
template <class Real>
std::vector<Real> spline_corrections(Vec3i mesh, int order) {
  std::vector<Real> corrections;
  for (int axis = 0; axis < 3; ++axis) {
    for (int n = 0; n < mesh[axis]; ++n) {
      const double v = static_cast<double>(std::min(n, mesh[axis] - n)) / mesh[axis];
      double aliases = 1;
      for (int j = 1; j <= 8; ++j) {
        aliases += std::pow(v / (v + j), 2 * order) + std::pow(v / (v - j), 2 * order);
      }
      const double sinc = n == 0 ? 1 : std::sin(std::numbers::pi * v) / (std::numbers::pi * v);
      corrections.push_back(
          2 * n == mesh[axis] ? 0 : Real(std::pow(sinc, -2 * order) / (aliases * aliases)));
    }
  }
  return corrections;
}

}  // namespace perrin
