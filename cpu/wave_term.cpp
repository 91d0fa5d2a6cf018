#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "core/ewald/scalar_columns.hpp"
#include "cpu/binning.hpp"
#include "cpu/fft.hpp"
#include "cpu/mesh_kernels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

int components_of(const TermSpec& spec) { return spec.interaction.is_scalar() ? 1 : 3; }

/// Smooth particle-mesh Ewald: spread, transform, multiply, transform back, gather. A mixture has
/// a second mesh, for b f: the flow is h = G (F[f] + k^2 F[b f]), and u = gather(h) + b gather(k^2
/// h).
template <class Real>
class WaveTerm final : public EwaldTerm {
 public:
  WaveTerm(const TermSpec& spec, Memory& memory)
      : spec_(spec),
        kernels_(MeshKernels<Real>::best(spec.order, components_of(spec))),
        corrections_(spline_corrections<Real>(spec.mesh, spec.order)),
        spectrum_(Spectrum<Real>::of(spec, corrections_.data())),
        strips_per_row_(ranges_in(spectrum_.stored_z(), kModesPerStrip)),
        binning_(memory, spec.particles, {spec.mesh.x, spec.mesh.y, 1}),
        weights_(memory, spec.interpolation == Interpolation::kStored ? spec.particles : 0),
        faxen_(faxen_factors<Real>(spec)),
        meshes_(spec.radii ? 2 : 1),
        storage_(memory,
                 MeshView<Real>{spec.mesh, nullptr, components_of(spec)}.plane_size() * planes()),
        mesh_{spec.mesh, storage_.data(), components_of(spec)},
        fft_(mesh_),
        multipliers_(memory, modes_per_strip() * strips_per_row_ * spec.mesh.y),
        scratch_(memory),
        in_band_(static_cast<std::size_t>(strips_per_row_) * spec.mesh.y) {
    tabulate();
  }

  void reshape(const Box& box) override {
    spec_.reshape(box);
    spectrum_.wave_basis = Spectrum<Real>::wave_basis_of(spec_.box);
    reshaped_ = true;
  }

  void set_positions(ConstBlock positions) override {
    clock_.start();
    if (std::exchange(reshaped_, false)) tabulate();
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
      for (int m = 0; m < meshes_; ++m)
        spread({&column.forces.data->x, column.force_scale, weights_of(m)}, mesh(m));
      clock_.finished(Stage::kSpread);
      parallel_for(planes(), [&](int x) { transform_plane(mesh_.plane(x)); });
      clock_.finished(Stage::kFft);
    }
    const auto virial = parallel_sum<Symmetric>(spec_.mesh.y, [&](int y) {
      Symmetric of_row{};
      for (int i = 0; i < strips_per_row_; ++i)
        solve_strip(y * strips_per_row_ + i, column, of_row);
      return of_row;
    });
    if (column.virial != nullptr) *column.virial = virial;
    clock_.finished(Stage::kMultiplier);
    parallel_for(planes(), [&](int x) { restore_plane(mesh_.plane(x)); });
    clock_.finished(Stage::kFft);
    parallel_ranges(spec_.particles, kParticlesPerTask / 4,
                    [&](int begin, int end) { gather(stencils(begin, end), column.result); });
    clock_.finished(Stage::kGather);
  }

  void gather(const Stencils<Real>& some, Block result) const {
    if (mesh_.components == 1) {
      return kernels_.gather_gradient(some, mesh_, field_basis<Real>(spec_),
                                      ScalarColumns::fields(result),
                                      ScalarColumns{spec_.particles}.potentials(result));
    }
    for (int m = 0; m < meshes_; ++m) kernels_.gather(some, mesh(m), weights_of(m), result.data);
  }

  /// Each task owns a slab of planes and visits the layers of particles that touch it, so there are
  /// no atomics, and every point adds its terms in one order whatever the number of threads.
  void spread(const Sources<Real>& sources, const MeshView<Real>& onto) {
    const int planes = spec_.mesh.x;
    const int order = spec_.order;
    const int threads = omp_get_max_threads();
    const int slabs = std::min(planes, threads * std::clamp(planes / (threads * order), 1, 2));
    parallel_for(slabs, [&](int slab) {
      const int first = planes * slab / slabs;
      const int last = planes * (slab + 1) / slabs;
      for (int layer = first - order + 1; layer < last; ++layer) {
        if (const int newest = layer + order - 1; newest < last) {
          std::fill_n(onto.plane(newest), mesh_.plane_size(), Real(0));
        }
        const int* starts = binning_.starts() + (layer + planes) % planes * spec_.mesh.y;
        kernels_.spread(stencils(starts[0], starts[spec_.mesh.y]), sources,
                        std::max(0, first - layer), std::min(order, last - layer), onto);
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
  void solve_strip(int index, const Request& column, Symmetric& virial) const {
    Strip<Real> strip = strip_at(index);
    Real* along_x = scratch();
    const auto modes = [&](int mesh) { return along_x + (1 + mesh) * reals_per_strip(); };
    strip.modes = modes(0);
    if (in_band_[index] == 0) {
      for (int m = 0; m < meshes_; ++m) {
        for_each_row(strip, m, along_x,
                     [](Real* row, Real*) { std::fill_n(row, kStripRow, Real(0)); });
      }
      return;
    }
    if (column.forces.empty()) {
      std::fill_n(modes(0), meshes_ * reals_per_strip(), Real(0));
    } else {
      for (int m = 0; m < meshes_; ++m) {
        for_each_row(strip, m, along_x, [](Real* row, Real* copy) { copy_row(row, copy); });
        fft_.forward_strip(along_x, modes(m));
      }
    }
    if (column.virial != nullptr) add_virial(strip, virial);
    multiply(strip, modes(1), column);
    for (int m = 0; m < meshes_; ++m) {
      fft_.inverse_strip(modes(m), along_x);
      for_each_row(strip, m, along_x, [](Real* row, Real* copy) { copy_row(copy, row); });
    }
  }

  void add_virial(const Strip<Real>& strip, Symmetric& virial) const {
    for (int i = 0; i < static_cast<int>(modes_per_strip()); ++i) {
      if (strip.multiplier[i] == 0) continue;
      const Real* mode = strip.modes + std::ptrdiff_t{2} * i;
      virial += spectrum_.virial({i / kModesPerStrip, strip.y, strip.first_z + i % kModesPerStrip},
                                 mode[0], mode[1]);
    }
  }

  void multiply(const Strip<Real>& strip, Real* second, const Request& column) const {
    Real* first = strip.modes;
    if (mesh_.components == 1) {
      for (std::size_t i = 0; i < reals_per_strip(); ++i) first[i] *= strip.multiplier[i / 2];
      return;
    }
    const NormalSource* noise = column.noise ? &*column.noise : nullptr;
    const auto noise_scale = static_cast<Real>(column.noise_scale);
    if (meshes_ == 1) return kernels_.multiply(spectrum_, strip, noise, noise_scale);

    // Each of the two squares in a mixture's w is multiplied, and gets its noise, alone.
    const Real moment = spectrum_.green.window.moment;
    for_each_real(strip, [&](std::size_t i, Real k2, Real k) {
      second[i] = first[i] + k2 * second[i];
      first[i] *= k;
    });
    Spectrum<Real> of_moment = spectrum_;
    of_moment.first_id += spectrum_.modes();
    kernels_.multiply(of_moment, strip, noise, noise_scale / std::sqrt(moment));
    kernels_.multiply(spectrum_, {strip.y, strip.first_z, strip.multiplier, second}, noise,
                      noise_scale);
    for_each_real(strip, [&](std::size_t i, Real k2, Real k) {
      first[i] = moment * k * first[i] + second[i];
      second[i] *= k2;
    });
  }

  /// Calls visit(index, k^2, k) for each number of a vector field's strip.
  template <class Visit>
  void for_each_real(const Strip<Real>& strip, Visit visit) const {
    for (int x = 0; x < spec_.mesh.x; ++x) {
      const Vec3<Real> first_k = spectrum_.wave_vector({x, strip.y, strip.first_z});
      std::array<Real, kStripRow> squares;
      for (int z = 0; z < kModesPerStrip; ++z) {
        const Vec3<Real> k = first_k + static_cast<Real>(z) * spectrum_.wave_basis.c;
        std::fill_n(squares.begin() + z + z, 2, dot(k, k));
      }
      std::array<Real, kStripRow> lengths;
      for (std::size_t i = 0; i < kStripRow; ++i) lengths[i] = std::sqrt(squares[i]);
      for (std::size_t row = 3 * kStripRow * x; row < 3 * kStripRow * (x + 1); row += kStripRow) {
        for (std::size_t i = 0; i < kStripRow; ++i) visit(row + i, squares[i], lengths[i]);
      }
    }
  }

  static void copy_row(const Real* from, Real* to) {
    std::memcpy(to, from, kStripRow * sizeof(Real));
  }

  template <class Visit>
  void for_each_row(const Strip<Real>& strip, int of_mesh, Real* copy, Visit visit) const {
    const std::size_t row_size = mesh_.row_size();
    const std::size_t plane_size = mesh_.plane_size();
    Real* rows =
        mesh(of_mesh).data + mesh_.components * row_size * strip.y + std::size_t{2} * strip.first_z;
    for (int x = 0; x < spec_.mesh.x; ++x, rows += plane_size) {
      for (int component = 0; component < mesh_.components; ++component, copy += kStripRow) {
        visit(rows + component * row_size, copy);
      }
    }
  }

  void tabulate() {
    parallel_for(static_cast<int>(in_band_.size()), [&](int index) { tabulate(index); });
  }

  void tabulate(int index) {
    in_band_[index] = 0;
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
  [[nodiscard]] std::size_t reals_per_strip() const {
    return 2 * mesh_.components * modes_per_strip();
  }
  [[nodiscard]] int planes() const { return meshes_ * spec_.mesh.x; }
  [[nodiscard]] MeshView<Real> mesh(int index) const {
    return {spec_.mesh, mesh_.plane(index * spec_.mesh.x), mesh_.components};
  }
  [[nodiscard]] const Real* weights_of(int mesh) const {
    return mesh == 0 ? nullptr : faxen_.data();
  }
  [[nodiscard]] std::size_t scratch_size() const {
    return std::max(mesh_.plane_size(), 3 * reals_per_strip());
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
  std::vector<Real> faxen_;
  int meshes_;
  Buffer<Real> storage_;
  MeshView<Real> mesh_;
  Fft<Real> fft_;
  Buffer<Real> multipliers_;
  Buffer<Real> scratch_;
  std::vector<char> in_band_;
  bool reshaped_ = false;
  HostClock clock_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_wave_term(Memory& memory, const TermSpec& spec) {
  return make_in_precision<WaveTerm>(spec, memory);
}

double wave_bytes(const TermSpec& spec) {
  const double real = bytes_of(spec.precision);
  const auto plane = static_cast<double>(MeshView<float>{spec.mesh, nullptr, 1}.plane_size());
  const double scratch = std::max(3 * plane, 18.0 * kModesPerStrip * spec.mesh.x);
  const double weights = spec.interpolation == Interpolation::kStored ? 3 * kWidestStencil : 0;
  // The multipliers take half of a component, and two copies of each site take eight words.
  return real * (plane * spec.mesh.x * (spec.interaction.channels() + 0.5) +
                 scratch * omp_get_max_threads() + (8 + weights) * spec.particles +
                 spec.mesh.x * spec.mesh.y);
}

}  // namespace perrin::cpu
