#include "cpu/mesh_kernels.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/kernels/rpy_mode.hpp"
#include "cpu/normals.hpp"
#include "cpu/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/mesh_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perrin::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A stencil's row along z is one SIMD vector; order 6 pads it with zero weights.
template <int P>
constexpr std::size_t kRowLanes = P <= 4 ? 4 : 8;

template <class Real, int P>
HWY_INLINE void compute_weights(const Site<Real>& site, Vec3i mesh, StencilWeights<Real>& weights) {
  static constexpr SplinePieces<Real, P> kPieces = spline_pieces<Real, P>();
  const hn::CappedTag<Real, kRowLanes<P>> d;
  const Vec3<Real> t = site.within_cell(mesh);
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t k = 0; k < kRowLanes<P>; k += hn::Lanes(d)) {
      auto w = hn::LoadU(d, &kPieces.coefficient[P - 1][k]);
      for (int power = P - 2; power >= 0; --power) {
        w = hn::MulAdd(w, hn::Set(d, t[axis]), hn::LoadU(d, &kPieces.coefficient[power][k]));
      }
      hn::StoreU(w, d, &weights.along[axis][k]);
    }
  }
}

template <class Real, int P>
void store_weights(const Stencils<Real>& stencils, Vec3i mesh) {
  for (int i = stencils.begin; i < stencils.end; ++i) {
    compute_weights<Real, P>(stencils.sites[i], mesh, stencils.stored[i]);
  }
}

/// Where one particle touches the mesh, and how strongly.
template <class Real, int P>
struct Stencil {
  StencilWeights<Real> weights;
  std::array<Real*, P> planes;
  std::array<std::size_t, P> rows;

  HWY_INLINE Stencil(const Stencils<Real>& stencils, int i, const MeshView<Real>& mesh) {
    if (stencils.stored != nullptr) {
      weights = stencils.stored[i];
    } else {
      compute_weights<Real, P>(stencils.sites[i], mesh.size, weights);
    }
    const Vec3i cell = stencils.sites[i].cell(mesh.size);
    for (int k = 0; k < P; ++k) {
      planes[k] = mesh.plane(cell.x + k - (cell.x + k < mesh.size.x ? 0 : mesh.size.x)) + cell.z;
      rows[k] = mesh.components * mesh.row_size() *
                (cell.y + k - (cell.y + k < mesh.size.y ? 0 : mesh.size.y));
    }
  }
};

template <class Real>
HWY_INLINE std::size_t id_ahead(const Stencils<Real>& stencils, int i) {
  return stencils.sites[std::min(i + kPrefetchDistance / 2, stencils.end - 1)].id;
}

template <class Real, int P, int C>
void spread(const Stencils<Real>& stencils, const Sources<Real>& given, int first, int last,
            const MeshView<Real>& view) {
  const hn::CappedTag<Real, kRowLanes<P>> d;
  const MeshView<Real> mesh{view.size, view.data, C};
  const Sources<Real> sources = given;
  const std::size_t row_size = mesh.row_size();
  for (int i = stencils.begin; i < stencils.end; ++i) {
    __builtin_prefetch(sources.values + C * id_ahead(stencils, i));
    const Stencil<Real, P> stencil(stencils, i, mesh);
    const std::size_t id = stencils.sites[i].id;
    const double scale = sources.scale * (sources.weights != nullptr ? sources.weights[id] : 1);
    const auto source = [&](int c) HWY_ATTR {
      return hn::Set(d, static_cast<Real>(scale * sources.values[C * id + c % C]));
    };
    const auto of_x = source(0);
    const auto of_y = source(1);
    const auto of_z = source(2);
    for (std::size_t z = 0; z < P; z += hn::Lanes(d)) {
      const auto wz = hn::LoadU(d, &stencil.weights.along[2][z]);
      for (int x = first; x < last; ++x) {
        const auto wxz = hn::Mul(wz, hn::Set(d, stencil.weights.along[0][x]));
        const auto fx = hn::Mul(wxz, of_x);
        const auto fy = hn::Mul(wxz, of_y);
        const auto fz = hn::Mul(wxz, of_z);
        for (int y = 0; y < P; ++y) {
          const auto wy = hn::Set(d, stencil.weights.along[1][y]);
          Real* row = stencil.planes[x] + stencil.rows[y] + z;
          hn::StoreU(hn::MulAdd(wy, fx, hn::LoadU(d, row)), d, row);
          if (C == 1) continue;
          row += row_size;
          hn::StoreU(hn::MulAdd(wy, fy, hn::LoadU(d, row)), d, row);
          row += row_size;
          hn::StoreU(hn::MulAdd(wy, fz, hn::LoadU(d, row)), d, row);
        }
      }
    }
  }
}

template <class Real, int P>
void gather(const Stencils<Real>& stencils, const MeshView<Real>& view, const Real* weights,
            Vec3d* result) {
  const hn::CappedTag<Real, kRowLanes<P>> d;
  const MeshView<Real> mesh{view.size, view.data, 3};
  const std::size_t row_size = mesh.row_size();
  for (int i = stencils.begin; i < stencils.end; ++i) {
    __builtin_prefetch(result + id_ahead(stencils, i), 1);
    const Stencil<Real, P> stencil(stencils, i, mesh);
    auto ux = hn::Zero(d);
    auto uy = hn::Zero(d);
    auto uz = hn::Zero(d);
    for (std::size_t z = 0; z < P; z += hn::Lanes(d)) {
      const auto wz = hn::LoadU(d, &stencil.weights.along[2][z]);
      for (int x = 0; x < P; ++x) {
        auto px = hn::Zero(d);
        auto py = hn::Zero(d);
        auto pz = hn::Zero(d);
        for (int y = 0; y < P; ++y) {
          const auto wy = hn::Set(d, stencil.weights.along[1][y]);
          const Real* row = stencil.planes[x] + stencil.rows[y] + z;
          px = hn::MulAdd(wy, hn::LoadU(d, row), px);
          py = hn::MulAdd(wy, hn::LoadU(d, row + row_size), py);
          pz = hn::MulAdd(wy, hn::LoadU(d, row + 2 * row_size), pz);
        }
        const auto wxz = hn::Mul(wz, hn::Set(d, stencil.weights.along[0][x]));
        ux = hn::MulAdd(wxz, px, ux);
        uy = hn::MulAdd(wxz, py, uy);
        uz = hn::MulAdd(wxz, pz, uz);
      }
    }
    const Vec3d u{hn::GetLane(hn::SumOfLanes(d, ux)), hn::GetLane(hn::SumOfLanes(d, uy)),
                  hn::GetLane(hn::SumOfLanes(d, uz))};
    const std::size_t id = stencils.sites[i].id;
    result[id] = weights != nullptr ? result[id] + weights[id] * u : u;
  }
}

template <class Real, int P>
void gather_gradient(const Stencils<Real>& stencils, const MeshView<Real>& view,
                     const Basis<Real>& to_field, Vec3d* fields, double* potentials) {
  const hn::CappedTag<Real, kRowLanes<P>> d;
  const MeshView<Real> mesh{view.size, view.data, 1};
  for (int i = stencils.begin; i < stencils.end; ++i) {
    __builtin_prefetch(fields + id_ahead(stencils, i), 1);
    const Stencil<Real, P> stencil(stencils, i, mesh);
    const Vec3<Real> t = stencils.sites[i].within_cell(mesh.size);
    StencilWeights<Real> slopes{};
    for (int axis = 0; axis < 3; ++axis) spline_slopes<Real, P>(t[axis], slopes.along[axis]);
    Real potential = 0;
    Vec3<Real> slope{};
    for (std::size_t z = 0; z < P; z += hn::Lanes(d)) {
      auto plain = hn::Zero(d);
      auto along_x = hn::Zero(d);
      auto along_y = hn::Zero(d);
      for (int x = 0; x < P; ++x) {
        auto sheet = hn::Zero(d);
        auto sheet_along_y = hn::Zero(d);
        for (int y = 0; y < P; ++y) {
          const auto row = hn::LoadU(d, stencil.planes[x] + stencil.rows[y] + z);
          sheet = hn::MulAdd(hn::Set(d, stencil.weights.along[1][y]), row, sheet);
          sheet_along_y = hn::MulAdd(hn::Set(d, slopes.along[1][y]), row, sheet_along_y);
        }
        const auto wx = hn::Set(d, stencil.weights.along[0][x]);
        plain = hn::MulAdd(wx, sheet, plain);
        along_x = hn::MulAdd(hn::Set(d, slopes.along[0][x]), sheet, along_x);
        along_y = hn::MulAdd(wx, sheet_along_y, along_y);
      }
      const auto total = [&](auto values, const Real* weights) HWY_ATTR {
        return hn::GetLane(hn::SumOfLanes(d, hn::Mul(values, hn::LoadU(d, weights + z))));
      };
      const Real* wz = stencil.weights.along[2];
      potential += total(plain, wz);
      slope += {total(along_x, wz), total(along_y, wz), total(plain, slopes.along[2])};
    }
    fields[stencils.sites[i].id] = to_field.combine(slope).template as<double>();
    potentials[stencils.sites[i].id] = potential;
  }
}

constexpr int kRealsPerLine = 6 * kModesPerStrip;

/// The modes of one x, which the compiler puts in SIMD lanes. Their normals begin at `first`.
template <class Real, bool WithNoise>
HWY_INLINE void multiply_line(const Spectrum<Real>& spectrum, Vec3i at,
                              const Real* __restrict multiplier, Real* __restrict line,
                              const NormalBatch<Real>& normals, int first, Real noise_scale) {
  constexpr int kY = 2 * kModesPerStrip;
  constexpr int kZ = 4 * kModesPerStrip;
  const Vec3<Real> first_k = spectrum.wave_vector(at);
  const Vec3<Real> step = spectrum.wave_basis.c;
  const Real first_mirror = spectrum.mirrors(at) ? -1 : 1;
#pragma GCC unroll 1
  for (int z = 0; z < kModesPerStrip; ++z) {
    const Vec3<Real> k = first_k + static_cast<Real>(z) * step;
    const Vec3<Real> n = 1 / std::sqrt(dot(k, k) + Real(1e-30)) * k;
    const int re = 2 * z;
    const int im = re + 1;
    Mode<Real> flow = driven_flow<Real>(
        n, multiplier[z],
        {{line[re], line[kY + re], line[kZ + re]}, {line[im], line[kY + im], line[kZ + im]}});
    if constexpr (WithNoise) {
      add_random_flow(n, z == 0 ? first_mirror : 1, noise_scale * std::sqrt(multiplier[z]),
                      normals[first + z], flow);
    }
    line[re] = flow.real.x;
    line[im] = flow.imaginary.x;
    line[kY + re] = flow.real.y;
    line[kY + im] = flow.imaginary.y;
    line[kZ + re] = flow.real.z;
    line[kZ + im] = flow.imaginary.z;
  }
}

template <class Real>
void multiply(const Spectrum<Real>& spectrum, const Strip<Real>& strip, const NormalSource* noise,
              Real noise_scale) {
  constexpr int kLinesPerBatch = NormalBatch<Real>::kCapacity / kModesPerStrip;
  const auto multiplier_of = [&](std::ptrdiff_t x) {
    return strip.multiplier + x * kModesPerStrip;
  };
  const auto line_of = [&](std::ptrdiff_t x) { return strip.modes + x * kRealsPerLine; };
  NormalBatch<Real> normals;
  std::array<int, kLinesPerBatch> lines;
  std::array<std::uint32_t, NormalBatch<Real>::kCapacity> ids;

  for (int x = 0; x < spectrum.mesh.x;) {
    // Half the modes lie outside the window's band, and need no random numbers.
    int count = 0;
    for (; x < spectrum.mesh.x && count < kLinesPerBatch; ++x) {
      if (std::any_of(multiplier_of(x), multiplier_of(x + 1), [](Real g) { return g != 0; })) {
        lines[count++] = x;
      } else {
        std::fill(line_of(x), line_of(x + 1), Real(0));
      }
    }
    if (noise != nullptr) {
      for (int i = 0; i < count * kModesPerStrip; ++i) {
        const int z = std::min(strip.first_z + i % kModesPerStrip, spectrum.stored_z() - 1);
        ids[i] = spectrum.noise_id({lines[i / kModesPerStrip], strip.y, z});
      }
      normals.draw(*noise, std::span(ids).first(static_cast<std::size_t>(count) * kModesPerStrip));
    }
    for (int i = 0; i < count; ++i) {
      const Vec3i at{lines[i], strip.y, strip.first_z};
      if (noise != nullptr) {
        multiply_line<Real, true>(spectrum, at, multiplier_of(at.x), line_of(at.x), normals,
                                  i * kModesPerStrip, noise_scale);
      } else {
        multiply_line<Real, false>(spectrum, at, multiplier_of(at.x), line_of(at.x), normals, 0, 0);
      }
    }
  }
}

template <class Real>
MeshKernels<Real> mesh_kernels_for(int order, int components) {
  return with_order(order, [&](auto p) {
    return MeshKernels<Real>{&store_weights<Real, p()>,
                             components == 1 ? &spread<Real, p(), 1> : &spread<Real, p(), 3>,
                             &gather<Real, p()>, &gather_gradient<Real, p()>, &multiply<Real>};
  });
}

auto mesh_kernels(int order, int components) {
  return std::tuple(mesh_kernels_for<float>(order, components),
                    mesh_kernels_for<double>(order, components));
}

}  // namespace perrin::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perrin::cpu {

HWY_EXPORT(mesh_kernels);

template <class Real>
MeshKernels<Real> MeshKernels<Real>::best(int order, int components) {
  return std::get<MeshKernels>(HWY_DYNAMIC_DISPATCH(mesh_kernels)(order, components));
}

template struct MeshKernels<float>;
template struct MeshKernels<double>;

}  // namespace perrin::cpu
#endif
