#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/binning.hpp"
#include "cpu/fft.hpp"
#include "cpu/mesh_kernels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

/// Smooth particle-mesh Ewald: spread, transform, multiply, transform back, gather.
template <class Real>
class WaveTerm final : public EwaldTerm {
 public:
  WaveTerm(const TermSpec& spec, Memory& memory)
      : spec_(spec),
        kernels_(MeshKernels<Real>::best(spec.order)),
        corrections_(spline_corrections<Real>(spec.mesh, spec.order)),
        spectrum_(Spectrum<Real>::of(spec, corrections_.data())),
        strips_per_row_(ranges_in(spectrum_.stored_z(), kModesPerStrip)),
        binning_(memory, spec.particles, {spec.mesh.x, spec.mesh.y, 1}),
        weights_(memory, spec.interpolation == Interpolation::kStored ? spec.particles : 0),
        storage_(memory, MeshView<Real>{spec.mesh, nullptr}.plane_size() * spec.mesh.x),
        mesh_{spec.mesh, storage_.data()},
        fft_(mesh_),
        multipliers_(memory, modes_per_strip() * strips_per_row_ * spec.mesh.y),
        scratch_(memory),
        in_band_(static_cast<std::size_t>(strips_per_row_) * spec.mesh.y) {
    parallel_for(static_cast<int>(in_band_.size()), [&](int index) { tabulate(index); });
  }

  void set_positions(ConstBlock positions) override {
    clock_.start();
    binning_.sort(positions, spec_.to_fraction);
    if (weights_.size() > 0) {
      parallel_ranges(spec_.particles, kParticlesPerTask, [&](int begin, int end) {
        kernels_.store_weights(stencils(begin, end), spec_.mesh);
      });
    }
    clock_.finished(Stage::kBinning);
  }

  void start(const Request& request) override {
    clock_.start();
    scratch_.reserve(scratch_size() * omp_get_max_threads());
    for (int column = 0; column < request.result.columns; ++column) apply(request.slice(column));
  }

  void wait() override {}
  StageClock& clock() override { return clock_; }

 private:
  static constexpr std::size_t kStripRow = std::size_t{2} * kModesPerStrip;

  void apply(const Request& column) {
    if (!column.forces.empty()) {
      spread(column.forces.data, column.force_scale);
      clock_.finished(Stage::kSpread);
      parallel_for(spec_.mesh.x, [&](int x) { transform_plane(mesh_.plane(x)); });
      clock_.finished(Stage::kFft);
    }
    parallel_for(spec_.mesh.y, [&](int y) {
      for (int i = 0; i < strips_per_row_; ++i) solve_strip(y * strips_per_row_ + i, column);
    });
    clock_.finished(Stage::kMultiplier);
    parallel_for(spec_.mesh.x, [&](int x) { restore_plane(mesh_.plane(x)); });
    clock_.finished(Stage::kFft);
    parallel_ranges(spec_.particles, kParticlesPerTask / 4, [&](int begin, int end) {
      kernels_.gather(stencils(begin, end), mesh_, column.result.data);
    });
    clock_.finished(Stage::kGather);
  }

  /// Each task owns a slab of planes and visits the layers of particles that touch it, so there are
  /// no atomics, and every point adds its terms in one order whatever the number of threads.
  void spread(const Vec3d* forces, double scale) {
    const int planes = spec_.mesh.x;
    const int order = spec_.order;
    const int threads = omp_get_max_threads();
    const int slabs = std::min(planes, threads * std::clamp(planes / (threads * order), 1, 2));
    parallel_for(slabs, [&](int slab) {
      const int first = planes * slab / slabs;
      const int last = planes * (slab + 1) / slabs;
      for (int layer = first - order + 1; layer < last; ++layer) {
        if (const int newest = layer + order - 1; newest < last) {
          std::fill_n(mesh_.plane(newest), mesh_.plane_size(), Real(0));
        }
        const int* starts = binning_.starts() + (layer + planes) % planes * spec_.mesh.y;
        kernels_.spread(stencils(starts[0], starts[spec_.mesh.y]), forces, scale,
                        std::max(0, first - layer), std::min(order, last - layer), mesh_);
      }
    });
  }

  void transform_plane(Real* plane) const {
    for (Real* row = plane; row < plane + mesh_.plane_size(); row += mesh_.row_size()) {
      for (int z = 0; z < kWidestStencil; ++z) row[z] += row[spec_.mesh.z + z];
    }
    fft_.forward_plane(plane, scratch());
  }

  void restore_plane(Real* plane) const {
    fft_.inverse_plane(plane, scratch());
    for (Real* row = plane; row < plane + mesh_.plane_size(); row += mesh_.row_size()) {
      std::copy_n(row, kWidestStencil, row + spec_.mesh.z);
    }
  }

  /// Both transforms along x with the multiplier between them, on a copy that stays in the cache.
  void solve_strip(int index, const Request& column) const {
    Strip<Real> strip = strip_at(index);
    Real* along_x = scratch();
    strip.modes = along_x + reals_per_strip();
    if (in_band_[index] == 0) {
      for_each_row(strip, along_x, [](Real* row, Real*) { std::fill_n(row, kStripRow, Real(0)); });
      return;
    }
    if (column.forces.empty()) {
      std::fill_n(strip.modes, reals_per_strip(), Real(0));
    } else {
      for_each_row(strip, along_x, [](Real* row, Real* copy) { copy_row(row, copy); });
      fft_.forward_strip(along_x, strip.modes);
    }
    kernels_.multiply(spectrum_, strip, column.noise ? &*column.noise : nullptr,
                      static_cast<Real>(column.noise_scale));
    fft_.inverse_strip(strip.modes, along_x);
    for_each_row(strip, along_x, [](Real* row, Real* copy) { copy_row(copy, row); });
  }

  static void copy_row(const Real* from, Real* to) {
    std::memcpy(to, from, kStripRow * sizeof(Real));
  }

  template <class Visit>
  void for_each_row(const Strip<Real>& strip, Real* copy, Visit visit) const {
    const std::size_t row_size = mesh_.row_size();
    const std::size_t plane_size = mesh_.plane_size();
    Real* rows = mesh_.data + 3 * row_size * strip.y + std::size_t{2} * strip.first_z;
    for (int x = 0; x < spec_.mesh.x; ++x, rows += plane_size) {
      for (std::size_t component = 0; component < 3; ++component, copy += kStripRow) {
        visit(rows + component * row_size, copy);
      }
    }
  }

  void tabulate(int index) {
    const Strip<Real> strip = strip_at(index);
    Real* multiplier = &multipliers_[index * modes_per_strip()];
    for (int x = 0; x < spec_.mesh.x; ++x) {
      for (int z = strip.first_z; z < strip.first_z + kModesPerStrip; ++z, ++multiplier) {
        *multiplier = z < spectrum_.stored_z() ? spectrum_.multiplier({x, strip.y, z}) : 0;
        if (*multiplier != 0) in_band_[index] = 1;
      }
    }
  }

  [[nodiscard]] Strip<Real> strip_at(int index) const {
    return {index / strips_per_row_, index % strips_per_row_ * kModesPerStrip,
            &multipliers_[index * modes_per_strip()], nullptr};
  }
  [[nodiscard]] std::size_t modes_per_strip() const {
    return std::size_t{kModesPerStrip} * spec_.mesh.x;
  }
  [[nodiscard]] std::size_t reals_per_strip() const { return 6 * modes_per_strip(); }
  [[nodiscard]] std::size_t scratch_size() const {
    return std::max(mesh_.plane_size(), 2 * reals_per_strip());
  }
  [[nodiscard]] Real* scratch() const { return &scratch_[scratch_size() * omp_get_thread_num()]; }
  [[nodiscard]] Stencils<Real> stencils(int begin, int end) const {
    return {binning_.sites(), weights_.data(), begin, end};
  }

  TermSpec spec_;
  MeshKernels<Real> kernels_;
  std::vector<Real> corrections_;
  Spectrum<Real> spectrum_;
  int strips_per_row_;
  Binning<Real> binning_;
  Buffer<StencilWeights<Real>> weights_;
  Buffer<Real> storage_;
  MeshView<Real> mesh_;
  Fft<Real> fft_;
  Buffer<Real> multipliers_;
  Buffer<Real> scratch_;
  std::vector<char> in_band_;
  HostClock clock_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_wave_term(Memory& memory, const TermSpec& spec) {
  return make_in_precision<WaveTerm>(spec, memory);
}

double wave_bytes(const TermSpec& spec) {
  const double real = bytes_of(spec.precision);
  const auto plane = static_cast<double>(MeshView<float>{spec.mesh, nullptr}.plane_size());
  const double scratch = std::max(plane, 12.0 * kModesPerStrip * spec.mesh.x);
  const double weights = spec.interpolation == Interpolation::kStored ? 3 * kWidestStencil : 0;
  // The multipliers take a sixth of the mesh, and two copies of each site take eight words.
  return real * (plane * spec.mesh.x * 7 / 6 + scratch * omp_get_max_threads() +
                 (8 + weights) * spec.particles + spec.mesh.x * spec.mesh.y);
}

}  // namespace perrin::cpu
