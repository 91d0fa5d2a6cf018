#include <array>

#include "core/ewald/scalar_columns.hpp"
#include "cpu/near_matrix.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

/// The near half of a scalar kernel, which has no noise and takes one column at a time.
template <class Real>
class ScalarNearTerm final : public EwaldTerm {
 public:
  ScalarNearTerm(const TermSpec& spec, Device& host, Device& owner)
      : owner_(owner),
        remote_(&host != &owner),
        layout_{spec.particles},
        matrix_(make_near_matrix<Real>(spec, host.memory(), host.memory())),
        sorted_(host.memory(), spec.particles),
        fetched_(owner.staging()),
        result_(owner.staging()) {}

  void reshape(const Box& box) override { matrix_->reshape(box); }

  void set_positions(ConstBlock positions) override {
    clock_.start();
    matrix_->sort(fetch(positions));
    clock_.finished(Stage::kSearch);
  }

  void start(const Request& request) override {
    clock_.start();
    for (int c = 0; c < request.result.columns; ++c) apply(request.slice(c));
  }

  void wait() override {}
  StageClock& clock() override { return clock_; }

 private:
  void apply(const Request& column) {
    const double* sources = ScalarColumns::sources(fetch(column.forces));
    parallel_for(matrix_->chunks(), [&](int chunk) {
      Real* to = &sorted_[static_cast<std::size_t>(chunk) * kRowsPerChunk];
      for (const auto id : matrix_->ids(chunk))
        *to++ = static_cast<Real>(column.force_scale * sources[id]);
    });
    clock_.finished(Stage::kNearVectors);

    const Block result = remote_ ? as_block(result_, layout_.result_length()) : column.result;
    const bool searched = matrix_->find_pairs([&](int chunk) {
      std::array<ScalarRow<Real>, kRowsPerChunk> rows;
      matrix_->multiply_scalars(chunk, sorted_.data(), rows.data());
      for (std::size_t row = 0; const auto id : matrix_->ids(chunk)) {
        ScalarColumns::fields(result)[id] = rows[row].field.template as<double>();
        layout_.potentials(result)[id] = rows[row++].potential;
      }
    });
    clock_.finished(searched ? Stage::kSearch : Stage::kNearProduct);
    if (remote_) owner_.copy(column.result.data, result.data, result.bytes());
    if (column.virial == nullptr) return;
    virial_ = parallel_sum<Symmetric>(
        matrix_->chunks(), [&](int chunk) { return matrix_->virial(chunk, sorted_.data()); });
    owner_.copy(column.virial, &virial_, sizeof virial_);
  }

  /// Waiting for it also waits for the last result to have left.
  ConstBlock fetch(ConstBlock block) {
    if (!remote_) return block;
    const Block here = as_block(fetched_, block.particles);
    owner_.copy(here.data, block.data, here.bytes());
    owner_.synchronize();
    clock_.finished(Stage::kTransfer);
    return here;
  }

  Device& owner_;
  bool remote_;
  ScalarColumns layout_;
  std::unique_ptr<NearMatrix<Real>> matrix_;
  Buffer<Real> sorted_;
  Buffer<Vec3d> fetched_;
  Buffer<Vec3d> result_;
  Symmetric virial_{};
  HostClock clock_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_scalar_near_term(Device& host, Device& owner,
                                                 const TermSpec& spec) {
  return make_in_precision<ScalarNearTerm>(spec, host, owner);
}

}  // namespace perrin::cpu
