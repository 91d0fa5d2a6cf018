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

/// A field, as [x][y][component][z]. A row runs on past the mesh with a copy of its own
/// beginning, so that a stencil never wraps along z; that also leaves room for its transform.
template <class Real>
struct MeshView {
  Vec3i size;
  Real* data;
  int components;  ///< 1 or 3

  [[nodiscard]] std::size_t row_size() const {
    constexpr std::size_t kStrip = std::size_t{2} * kModesPerStrip;
    return (size.z + kWidestStencil + kStrip - 1) / kStrip * kStrip;
  }
  [[nodiscard]] std::size_t plane_size() const { return components * row_size() * size.y; }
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

/// What particles put on a mesh, by id: `scale` times three numbers each, or one. A weight, if
/// there are any, multiplies them too.
template <class Real>
struct Sources {
  const double* values;
  double scale;
  const Real* weights;
};

/// The wave half's inner loops, for one order and the best instruction set of this processor.
template <class Real>
struct MeshKernels {
  void (*store_weights)(const Stencils<Real>& stencils, Vec3i mesh);
  /// For particles of one layer of cells: adds planes `first` to `last` - 1 of their stencils.
  void (*spread)(const Stencils<Real>& stencils, const Sources<Real>& sources, int first, int last,
                 const MeshView<Real>& mesh);
  /// With weights it adds that multiple of the field to the result.
  void (*gather)(const Stencils<Real>& stencils, const MeshView<Real>& mesh, const Real* weights,
                 Vec3d* result);
  /// For a scalar mesh. `to_field` is from `field_basis`.
  void (*gather_gradient)(const Stencils<Real>& stencils, const MeshView<Real>& mesh,
                          const Basis<Real>& to_field, Vec3d* fields, double* potentials);
  /// Turns force into flow, and adds the noise if there is any.
  void (*multiply)(const Spectrum<Real>& spectrum, const Strip<Real>& strip,
                   const NormalSource* noise, Real noise_scale);

  static MeshKernels best(int order, int components);
};

}  // namespace perrin::cpu
