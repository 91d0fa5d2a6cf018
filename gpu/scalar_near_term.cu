#include "core/ewald/scalar_columns.hpp"
#include "gpu/near_matrix.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

template <class Real>
__global__ void sort_sources(RowOrder<Real> order, int particles, const double* sources,
                             double scale, Real* sorted) {
  const int i = thread_index();
  if (i < particles) sorted[i] = static_cast<Real>(scale * sources[order.id(i)]);
}

/// The near half of a scalar kernel, which has no noise and takes one column at a time.
template <class Real>
class ScalarNearTerm final : public EwaldTerm {
 public:
  ScalarNearTerm(const TermSpec& spec, Context& context)
      : main_(context.main),
        stream_(context.new_stream()),
        layout_{spec.particles},
        matrix_(make_near_matrix<Real>(spec, context, stream_)),
        sorted_(context.memory, spec.particles) {}

  void reshape(const Box& box) override { matrix_->reshape(box); }

  void set_positions(ConstBlock positions) override {
    stream_.start_after(main_);
    matrix_->set_positions(positions);
    stream_.finished(Stage::kSearch);
  }

  void start(const Request& request) override {
    stream_.start_after(main_);
    for (int c = 0; c < request.result.columns; ++c) {
      stream_.launch(sort_sources<Real>, blocks_for(layout_.particles), kThreads, matrix_->order(),
                     layout_.particles, ScalarColumns::sources(request.forces, c),
                     request.force_scale, sorted_.data());
      stream_.finished(Stage::kNearVectors);
      matrix_->multiply(sorted_.data(), {ScalarColumns::fields(request.result, c),
                                         layout_.potentials(request.result, c)});
      stream_.finished(Stage::kNearProduct);
      if (request.virial != nullptr) matrix_->add_virial(sorted_.data(), request.virial);
    }
  }

  void wait() override { main_.follow(stream_); }
  StageClock& clock() override { return stream_; }

 private:
  Stream& main_;
  Stream stream_;
  ScalarColumns layout_;
  std::unique_ptr<NearMatrix<Real>> matrix_;
  Buffer<Real> sorted_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_scalar_near_term(Context& context, const TermSpec& spec) {
  return make_in_precision<ScalarNearTerm>(spec, context);
}

}  // namespace perrin::gpu
