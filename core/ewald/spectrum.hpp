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
  Green<Real> green;
  Real inverse_volume;
  std::uint32_t first_id;   ///< random ids below this belong to the particles
  const Real* corrections;  ///< from `spline_corrections`, on the device that uses them

  static Spectrum of(const TermSpec& spec, const Real* corrections) {
    const auto& sizes = spec.interaction.sizes;
    return {spec.mesh,
            wave_basis_of(spec.box),
            spec.interaction.green(spec.cutoff, spec.shape).as<Real>(),
            Real(1 / spec.box.volume()),
            static_cast<std::uint32_t>(sizes ? sizes->radii()->size() : spec.particles),
            corrections};
  }

  static Basis<Real> wave_basis_of(const Box& box) {
    return box.reciprocal().scaled(2 * std::numbers::pi).as<Real>();
  }

  [[nodiscard]] PERRIN_PORTABLE int stored_z() const { return mesh.z / 2 + 1; }
  /// A mixture draws twice for each mode, with ids this far apart.
  [[nodiscard]] PERRIN_PORTABLE std::uint32_t modes() const {
    return static_cast<std::uint32_t>(mesh.x * mesh.y) * stored_z();
  }

  [[nodiscard]] PERRIN_PORTABLE Vec3<Real> wave_vector(Vec3i at) const {
    const Vec3i n{2 * at.x > mesh.x ? at.x - mesh.x : at.x,
                  2 * at.y > mesh.y ? at.y - mesh.y : at.y, at.z};
    return wave_basis.combine(n.as<Real>());
  }

  /// The multiplier for FFTs that are unnormalised both ways.
  [[nodiscard]] PERRIN_PORTABLE Real multiplier(Vec3i at) const {
    const Vec3<Real> k = wave_vector(at);
    if (at == Vec3i{0, 0, 0}) return green.at_zero * inverse_volume;
    return green(dot(k, k)) * weight(at);
  }

  [[nodiscard]] PERRIN_PORTABLE Real weight(Vec3i at) const {
    return inverse_volume * corrections[at.x] * corrections[mesh.x + at.y] *
           corrections[mesh.x + mesh.y + at.z];
  }

  /// What a stored mode of a scalar mesh and its mirror image add to the virial. With G for the
  /// multiplier, each adds |source|^2 (G I / 2 + dG/dk^2 k k).
  [[nodiscard]] PERRIN_PORTABLE Symmetric virial(Vec3i at, double real, double imaginary) const {
    const Vec3<Real> k = wave_vector(at);
    const double slope = at == Vec3i{0, 0, 0} ? 0 : green.slope(dot(k, k)) * weight(at);
    return (at.z == 0 ? 1 : 2) * (real * real + imaginary * imaginary) *
           (Symmetric::isotropic(multiplier(at) / 2) +
            slope * Symmetric::outer(k.template as<double>(), k.template as<double>()));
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

/// By point of a mixture, the b with which its second mesh holds b f. Empty for other forms.
template <class Real>
std::vector<Real> faxen_factors(const TermSpec& spec) {
  if (!spec.radii) return {};
  std::vector<Real> factors;
  factors.reserve(spec.radii->size());
  for (const double a : *spec.radii) factors.push_back(Real(faxen_factor(a)));
  return factors;
}

/// Turns slopes along the mesh's axes, for each cell, into minus the gradient.
template <class Real>
Basis<Real> field_basis(const TermSpec& spec) {
  const auto& [a, b, c] = spec.box.reciprocal();
  return Basis<double>{-1.0 * spec.mesh.x * a, -1.0 * spec.mesh.y * b, -1.0 * spec.mesh.z * c}
      .as<Real>();
}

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
