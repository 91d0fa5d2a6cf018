#include <vector>

#include "gpu/fft.cuh"
#include "gpu/mesh_kernels.cuh"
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
        stream_(context.card),
        tiles_(tiles_of<Real>(spec.mesh)),
        binning_(context, spec.particles, tiles_),
        weights_(context.memory, spec.interpolation == Interpolation::kStored
                                     ? std::size_t{3} * spec.order * spec.particles
                                     : 0),
        corrections_(context.memory, spec.mesh.x + spec.mesh.y + spec.mesh.z),
        storage_(context.memory, 3 * MeshView<Real>{spec.mesh, nullptr}.component_size()),
        mesh_{spec.mesh, storage_.data()},
        spectrum_(Spectrum<Real>::of(spec, corrections_.data())),
        fft_(context, stream_, spec.mesh, spec.precision) {
    const std::vector<Real> corrections = spline_corrections<Real>(spec.mesh, spec.order);
    check(cudaMemcpyAsync(corrections_.data(), corrections.data(),
                          corrections.size() * sizeof(Real), cudaMemcpyHostToDevice, stream_));
    stream_.synchronize();
  }

  void set_positions(ConstBlock positions) override {
    stream_.follow(context_.main);
    stream_.start();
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
    stream_.follow(context_.main);
    stream_.start();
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
      stream_.launch(spread<Real, P>, tiles_.count(), kThreads, stencils, column.forces.data,
                     column.force_scale, mesh_);
      stream_.finished(Stage::kSpread);
      fft_.forward(mesh_.data);
      stream_.finished(Stage::kFft);
    }
    stream_.launch(multiply_modes<Real>, blocks_for(mesh_.component_size() / 2), kThreads,
                   spectrum_, mesh_, !column.forces.empty(), column.noise.has_value(),
                   Noise{column.noise.value_or(NormalSource{}), context_.replay},
                   static_cast<Real>(column.noise_scale));
    stream_.finished(Stage::kMultiplier);
    fft_.inverse(mesh_.data);
    stream_.finished(Stage::kFft);
    stream_.launch(gather<Real, P>, tiles_.count(), kThreads, stencils, mesh_, column.result.data);
    stream_.finished(Stage::kGather);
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
  Buffer<Real> storage_;
  MeshView<Real> mesh_;
  Spectrum<Real> spectrum_;
  Fft fft_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_wave_term(Context& context, const TermSpec& spec) {
  return make_in_precision<WaveTerm>(spec, context);
}

double wave_bytes(const TermSpec& spec) {
  const double mesh = 3.0 * MeshView<float>{spec.mesh, nullptr}.component_size();
  const double weights = spec.interpolation == Interpolation::kStored ? 3 * spec.order : 0;
  // cuFFT's workspace is up to another mesh, and two copies of each site take eight words.
  return bytes_of(spec.precision) * (2.01 * mesh + (8 + weights) * spec.particles + 1024) +
         binning_bytes(tiles_of<double>(spec.mesh).count());
}

}  // namespace perrin::gpu
