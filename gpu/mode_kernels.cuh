#pragma once

#include <type_traits>

#include "core/ewald/spectrum.hpp"
#include "core/kernels/rpy_mode.hpp"
#include "gpu/mesh_kernels.cuh"
#include "gpu/recording.cuh"
#include "gpu/reduce.cuh"

// What happens between the transforms, with one thread for each mode.
namespace perrin::gpu {

/// This thread's mode of a transformed mesh.
template <class Real>
struct OwnMode {
  using Complex = std::conditional_t<sizeof(Real) == 4, float2, double2>;

  std::size_t modes;  ///< in a component
  unsigned index;
  Vec3i at;
  Complex* first;

  __device__ OwnMode(const Spectrum<Real>& spectrum, const MeshView<Real>& mesh)
      : modes(mesh.component_size() / 2),
        index(blockIdx.x * blockDim.x + threadIdx.x),
        first(reinterpret_cast<Complex*>(mesh.data) + index) {
    const int row = index / spectrum.stored_z();
    at = {row / mesh.size.y, row % mesh.size.y, static_cast<int>(index % spectrum.stored_z())};
  }

  __device__ bool exists() const { return index < modes; }

  __device__ Mode<Real> read(int field) const {
    const Complex* mode = first + 3 * field * modes;
    const Complex x = mode[0], y = mode[modes], z = mode[2 * modes];
    return {{x.x, y.x, z.x}, {x.y, y.y, z.y}};
  }

  __device__ void write(int field, Real factor, const Mode<Real>& mode) const {
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      first[(3 * field + c) * modes] = {factor * mode.real[c], factor * mode.imaginary[c]};
    }
  }
};

/// Turns force into flow and adds the noise. A mixture has two fields, F[f] and F[b f]. With
/// h = G (F[f] + k^2 F[b f]), they become h + m k^2 G F[f] and k^2 h.
template <class Real, int Fields>
__global__ void multiply_modes(Spectrum<Real> spectrum, MeshView<Real> mesh, bool with_forces,
                               bool with_noise, Noise noise, Real noise_scale) {
  const OwnMode<Real> own(spectrum, mesh);
  if (!own.exists()) return;
  const Vec3<Real> k = spectrum.wave_vector(own.at);
  const Real k2 = dot(k, k);
  Mode<Real> flow{};
  Mode<Real> of_moment{};
  if (const Real green = spectrum.multiplier(own.at); green != 0) {
    const Vec3<Real> n = rsqrt(k2) * k;
    const auto respond = [&](Real factor, const Mode<Real>& force, std::uint32_t first_id) {
      Mode<Real> response = with_forces ? driven_flow<Real>(n, factor, force) : Mode<Real>{};
      if (with_noise && factor > 0) {
        add_random_flow<Real>(n, spectrum.mirrors(own.at) ? -1 : 1, noise_scale * sqrt(factor),
                              noise.now().draw<Real>(first_id + spectrum.noise_id(own.at)),
                              response);
      }
      return response;
    };
    Mode<Real> force = with_forces ? own.read(0) : Mode<Real>{};
    if constexpr (Fields == 2) {
      of_moment = respond(spectrum.green.window.moment * k2 * green, force, spectrum.modes());
      const Mode<Real> second = with_forces ? own.read(1) : Mode<Real>{};
      force = {force.real + k2 * second.real, force.imaginary + k2 * second.imaginary};
    }
    flow = respond(green, force, 0);
  }
  if constexpr (Fields == 2) {
    own.write(1, k2, flow);
    flow = {flow.real + of_moment.real, flow.imaginary + of_moment.imaginary};
  }
  own.write(0, 1, flow);
}

template <class Real>
__global__ void multiply_scalar_modes(Spectrum<Real> spectrum, MeshView<Real> mesh) {
  const OwnMode<Real> own(spectrum, mesh);
  if (!own.exists()) return;
  const Real green = spectrum.multiplier(own.at);
  *own.first = {green * own.first->x, green * own.first->y};
}

template <class Real>
__global__ void __launch_bounds__(kThreads)
    add_virial_of_modes(Spectrum<Real> spectrum, MeshView<Real> mesh, Symmetric* virial,
                        Adder adder) {
  const OwnMode<Real> own(spectrum, mesh);
  add_block_sums<kThreads>(
      own.exists() ? spectrum.virial(own.at, own.first->x, own.first->y) : Symmetric{}, virial,
      adder);
}

}  // namespace perrin::gpu
