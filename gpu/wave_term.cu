#include <vector>

#include "core/ewald/scalar_columns.hpp"
#include "gpu/fft.cuh"
#include "gpu/mode_kernels.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

/// Smooth particle-mesh Ewald: spread, transform, multiply, transform back, gather.
template <class Real>
class WaveTerm final : public EwaldTerm {
 public:
  WaveTerm(const TermSpec& spec, Context& context)
      : context_(context),
        spec_(spec),
        stream_(context.new_stream()),
        tiles_(tiles_of<Real>(spec.mesh)),
        binning_(context, spec.particles, tiles_),
        weights_(context.memory, spec.interpolation == Interpolation::kStored
                                     ? std::size_t{3} * spec.order * spec.particles
                                     : 0),
        corrections_(upload<Real>(context, spline_corrections<Real>(spec.mesh, spec.order))),
        faxen_(upload<Real>(context, faxen_factors<Real>(spec))),
        storage_(context.memory,
                 spec.interaction.channels() * MeshView<Real>{spec.mesh, nullptr}.component_size()),
        mesh_{spec.mesh, storage_.data()},
        spectrum_(Spectrum<Real>::of(spec, corrections_.data())),
        fft_(context, stream_, spec.mesh, spec.interaction.channels(), spec.precision) {}

  void reshape(const Box& box) override {
    spec_.reshape(box);
    spectrum_.wave_basis = Spectrum<Real>::wave_basis_of(spec_.box);
  }

  void set_positions(ConstBlock positions) override {
    stream_.start_after(context_.main);
    binning_.sort(stream_, positions, spec_.to_fraction);
    if (weights_.size() > 0) {
      with_stencils([&]<int P>(Stencils<Real, P> stencils) {
        stream_.launch(store_weights<Real, P>, blocks_for(spec_.particles), kThreads, stencils,
                       spec_.particles, spec_.mesh);
      });
    }
    stream_.finished(Stage::kBinning);
  }

  void start(const Request& request) override {
    stream_.start_after(context_.main);
    with_stencils([&](auto stencils) {
      for (int c = 0; c < request.result.columns; ++c) apply(stencils, request.slice(c));
    });
  }

  void wait() override { context_.main.follow(stream_); }
  StageClock& clock() override { return stream_; }

 private:
  template <int P>
  void apply(Stencils<Real, P> stencils, const Request& column) {
    if (!column.forces.empty()) {
      stream_.zero(storage_.data(), storage_.size());
      spread_sources(stencils, &column.forces.data->x, column.force_scale);
      stream_.finished(Stage::kSpread);
      fft_.forward(mesh_.data);
      stream_.finished(Stage::kFft);
    }
    multiply(column);
    stream_.finished(Stage::kMultiplier);
    fft_.inverse(mesh_.data);
    stream_.finished(Stage::kFft);
    gather_results(stencils, column.result);
    stream_.finished(Stage::kGather);
  }

  template <int P>
  void spread_sources(Stencils<Real, P> stencils, const double* values, double scale) {
    if (spec_.interaction.is_scalar()) {
      return spread_onto(mesh_, stencils, Sources<Real, 1>{values, scale});
    }
    spread_onto(mesh_, stencils, Sources<Real, 3>{values, scale});
    if (!spec_.radii) return;
    spread_onto(mesh_.second(), stencils, Sources<Real, 3, true>{values, scale, faxen_.data()});
  }

  template <int P, int C, bool Weighted>
  void spread_onto(MeshView<Real> mesh, Stencils<Real, P> stencils,
                   Sources<Real, C, Weighted> sources) {
    constexpr double kMostTilesAtPoint = 64;
    add_atomically(stream_, mesh.data, C * mesh.component_size(), kMostTilesAtPoint,
                   [&](Adder adder) {
                     by_tile(spread<Real, P, C, Weighted>, stencils, sources, mesh, adder);
                   });
  }

  void multiply(const Request& column) {
    const unsigned blocks = blocks_for(mesh_.component_size() / 2);
    if (column.virial != nullptr) {
      launch_summing(stream_, std::span(column.virial, 1), add_virial_of_modes<Real>, blocks,
                     kThreads, spectrum_, mesh_, column.virial);
    }
    if (spec_.interaction.is_scalar()) {
      return stream_.launch(multiply_scalar_modes<Real>, blocks, kThreads, spectrum_, mesh_);
    }
    stream_.launch(spec_.radii ? multiply_modes<Real, 2> : multiply_modes<Real, 1>, blocks,
                   kThreads, spectrum_, mesh_, !column.forces.empty(), column.noise.has_value(),
                   Noise{column.noise.value_or(NormalSource{}), context_.replay},
                   static_cast<Real>(column.noise_scale));
  }

  template <int P>
  void gather_results(Stencils<Real, P> stencils, Block result) {
    if (spec_.interaction.is_scalar()) {
      return by_tile(gather_gradient<Real, P>, stencils, mesh_, field_basis<Real>(spec_),
                     ScalarColumns::fields(result),
                     ScalarColumns{spec_.particles}.potentials(result));
    }
    by_tile(gather<Real, P>, stencils, mesh_, nullptr, result.data);
    if (!spec_.radii) return;
    by_tile(gather<Real, P, true>, stencils, mesh_.second(), faxen_.data(), result.data);
  }

  template <class Kernel, class... Arguments>
  void by_tile(Kernel kernel, Arguments... arguments) {
    stream_.launch(kernel, tiles_.count(), kThreads, arguments...);
  }

  template <class Body>
  void with_stencils(Body body) {
    with_order(spec_.order, [&]<int P>(std::integral_constant<int, P>) {
      body(Stencils<Real, P>{binning_.sites(), binning_.starts(),
                             reinterpret_cast<StencilWeights<Real, P>*>(weights_.data())});
    });
  }

  Context& context_;
  TermSpec spec_;
  Stream stream_;
  Bins tiles_;
  Binning<Real> binning_;
  Buffer<Real> weights_;
  Buffer<Real> corrections_;
  Buffer<Real> faxen_;
  Buffer<Real> storage_;
  MeshView<Real> mesh_;
  Spectrum<Real> spectrum_;
  Fft fft_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_wave_term(Context& context, const TermSpec& spec) {
  return make_in_precision<WaveTerm>(spec, context);
}

double wave_bytes(const TermSpec& spec, bool reproducible) {
  const double mesh =
      1.0 * spec.interaction.channels() * MeshView<float>{spec.mesh, nullptr}.component_size();
  const double weights = spec.interpolation == Interpolation::kStored ? 3 * spec.order : 0;
  // cuFFT's workspace is up to another mesh, and two copies of each site take eight words.
  return bytes_of(spec.precision) *
             (2.01 * mesh + (8 + weights + (spec.radii ? 1 : 0)) * spec.particles + 1024) +
         binning_bytes(tiles_of<double>(spec.mesh).count()) +
         (reproducible ? sizeof(long long) * mesh : 0);
}

}  // namespace perrin::gpu
