#pragma once

#include <cstddef>
#include <cstdint>

#include "core/device/block.hpp"
#include "core/ewald/spectrum.hpp"
#include "core/math/site.hpp"
#include "core/math/spline.hpp"

namespace perrin::cpu {

/// Fourier modes along z that go through the x transform and the multiplier together.
inline constexpr int kModesPerStrip = 8;

/// A vector field, as [x][y][component][z]. A row runs on past the mesh with a copy of its own
/// beginning, so that a stencil never wraps along z; that also leaves room for its transform.
template <class Real>
struct MeshView {
  Vec3i size;
  Real* data;

  [[nodiscard]] std::size_t row_size() const {
    constexpr std::size_t kStrip = std::size_t{2} * kModesPerStrip;
    return (size.z + kWidestStencil + kStrip - 1) / kStrip * kStrip;
  }
  [[nodiscard]] std::size_t plane_size() const { return 3 * row_size() * size.y; }
  [[nodiscard]] Real* plane(int x) const { return data + x * plane_size(); }
};

template <class Real>
struct alignas(32) StencilWeights {
  Real along[3][kWidestStencil];
};

/// A range of particles sorted by mesh cell.
template <class Real>
struct Stencils {
  const Site<Real>* sites;
  StencilWeights<Real>* stored;  ///< null to compute the weights on the fly
  int begin, end;
};

/// The modes (all x, one y, a few z), as [x][component][z][real, imaginary].
template <class Real>
struct Strip {
  int y, first_z;
  const Real* multiplier;  ///< [x][z]
  Real* modes;
};

/// The wave half's inner loops, for one order and the best instruction set of this processor.
template <class Real>
struct MeshKernels {
  void (*store_weights)(const Stencils<Real>& stencils, Vec3i mesh);
  /// For particles of one layer of cells: adds planes `first` to `last` - 1 of their stencils.
  void (*spread)(const Stencils<Real>& stencils, const Vec3d* forces, double scale, int first,
                 int last, const MeshView<Real>& mesh);
  void (*gather)(const Stencils<Real>& stencils, const MeshView<Real>& mesh, Vec3d* result);
  /// Turns force into flow, and adds the noise if there is any.
  void (*multiply)(const Spectrum<Real>& spectrum, const Strip<Real>& strip,
                   const NormalSource* noise, Real noise_scale);

  static MeshKernels best(int order);
};

}  // namespace perrin::cpu
