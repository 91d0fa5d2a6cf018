#pragma once

#include <memory>

#include "cpu/mesh_kernels.hpp"

namespace perrin::cpu {

/// The pieces of a mesh's 3D transform, unnormalised. Each runs on the calling thread and fits its
/// cache, so the caller shares them out and can put work between them. Arrays must be aligned to
/// 64 bytes.
///
/// Every pass goes from one array to another. FFTW then finds plans as fast as its measured ones
/// without measuring, so planning is instant and the same bits come out every time.
template <class Real>
class Fft {
 public:
  explicit Fft(const MeshView<Real>& mesh);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  /// Along y and z, for one plane of the mesh, by way of a scratch plane.
  void forward_plane(Real* plane, Real* scratch) const;
  void inverse_plane(Real* plane, Real* scratch) const;
  /// Along x, for the modes of a Strip.
  void forward_strip(Real* from, Real* to) const;
  void inverse_strip(Real* from, Real* to) const;

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace perrin::cpu
