#include <algorithm>
#include <vector>

#include "core/ewald/near_term.hpp"
#include "core/ewald/pair_law.hpp"
#include "gpu/near_kernels.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

template <class Real>
class VectorNearTerm final : public NearTerm {
 public:
  VectorNearTerm(const TermSpec& spec, Context& context)
      : NearTerm(spec),
        context_(context),
        spec_(spec),
        stream_(context.new_stream()),
        matrix_(make_near_matrix<Real>(spec, context, stream_)),
        factors_(upload<double>(context, unbalancing_factors(spec))),
        drift_(context.memory),
        sums_(context.memory, kMostLanczosSteps + 1),
        sums_seen_(context.staging, kMostLanczosSteps + 1),
        found_(context.memory, 1) {}

  void reshape(const Box& box) override { matrix_->reshape(box); }

  void set_positions(ConstBlock positions) override {
    stream_.start_after(context_.main);
    matrix_->set_positions(positions);
    stream_.finished(Stage::kSearch);
  }

  void wait() override { context_.main.follow(stream_); }
  StageClock& clock() override { return stream_; }
  const PairList* pair_list() const override { return matrix_->pair_list(); }
  bool can_be_recorded() const override {
    return most_steps_ <= kMostUnattendedSteps && matrix_->can_be_recorded();
  }

 private:
  using Vector = Buffer<std::byte>;
  using Weights = std::vector<std::vector<double>>;

  /// Lanczos needs this vector only from its second step on, so the forces can wait there.
  static constexpr int kSpareVector = 2;
  static constexpr int kSolvesRemembered = 100;

  int begin_group(int remaining) override {
    stream_.start_after(context_.main);
    columns_ = std::min(remaining, kWidestGroup);
    forces_wait_ = false;
    return columns_;
  }

  void multiply(ConstBlock forces, double scale) override {
    with_width([&]<int C>() {
      sort<C>({columns_, forces, scale, basis<C>(0), {}, nullptr});
      product(Operands<Real, C, 1>{{basis<C>(0)}, {rows<C>(drift_)}, nullptr});
    });
  }

  void draw(const NormalSource& source, Block /*result*/) override {
    with_width([&]<int C>() {
      sort<C>({columns_, {}, 0, nullptr, {source, context_.replay}, basis<C>(0)});
    });
  }

  /// A single column of forces rides in Lanczos' first product, and saves a pass over the pairs.
  void multiply_and_draw(const Request& group) override {
    if (columns_ > 1) return NearTerm::multiply_and_draw(group);
    Row<Real, 1>* sorted_forces = basis<1>(kSpareVector);
    const Noise noise{*group.noise, context_.replay};
    sort<1>({1, group.forces, group.force_scale, sorted_forces, noise, basis<1>(0)});
    forces_wait_ = true;
  }

  void extend(int j) override {
    with_width([&]<int C>() {
      StepSums* sums = sums_.data() + j;
      Row<Real, C>* next = basis<C>(j + 1);
      if (!std::exchange(forces_wait_, false)) {
        product(Operands<Real, C, 1>{{basis<C>(j)}, {next}, &sums->rayleigh[0]});
      } else if constexpr (C == 1) {
        product(Operands<Real, 1, 2>{
            {basis<1>(0), basis<1>(kSpareVector)}, {next, rows<1>(drift_)}, &sums->rayleigh[0]});
      }
      with_dots<C>(next, next, &sums[1].norm[0], [&](double* norms) {
        launch(lanczos_update<Real, C>, spec_.particles, j > 0 ? basis<C>(j - 1) : nullptr,
               basis<C>(j), next, sums, norms);
      });
      stream_.finished(Stage::kNearVectors);
    });
  }

  std::vector<LanczosSums> sums(int steps) override {
    if (steps >= most_steps_ || ++shallower_ > kSolvesRemembered) {
      most_steps_ = steps;
      shallower_ = 0;
    }
    check(cudaMemcpyAsync(sums_seen_.data(), sums_.data(), (steps + 1) * sizeof(StepSums),
                          cudaMemcpyDeviceToHost, stream_));
    stream_.synchronize();
    std::vector<LanczosSums> by_column(columns_);
    for (int c = 0; c < columns_; ++c) {
      for (int j = 0; j <= steps; ++j) by_column[c].norm.push_back(sums_seen_[j].norm[c]);
      for (int j = 0; j < steps; ++j) by_column[c].rayleigh.push_back(sums_seen_[j].rayleigh[c]);
    }
    return by_column;
  }

  /// Takes as many steps as the host has lately, and uses as many as the host would.
  bool finish_unattended(const Request& group) override {
    if (context_.replay == nullptr) return false;
    for (int j = 0; j < most_steps_; ++j) extend(j);
    stream_.launch(find_weights, columns_, 32 * most_steps_, sums_.data(), most_steps_,
                   spec_.noise_tolerance, found_.data(), context_.replay);
    const Weights scales(most_steps_ + 1, std::vector<double>(columns_, group.noise_scale));
    combine(!group.forces.empty(), scales, true, group.result);
    return true;
  }

  void finish_group(bool with_drift, const Weights& weights, Block result) override {
    combine(with_drift, weights, false, result);
  }

  void combine(bool with_drift, const Weights& weights, bool times_found, Block result) {
    with_width([&]<int C>() {
      Combination<Real, C> pending{};
      pending.found_terms = times_found ? static_cast<int>(weights.size()) : 0;
      pending.found = found_.data();
      bool written = false;
      const auto flush = [&] {
        launch(combine_unsorted<Real, C>, pending, matrix_->order(), factors_.data(), written,
               result);
        pending = {};
        written = true;
      };
      const auto include = [&](const Row<Real, C>* vector, const std::vector<double>& by_column) {
        if (pending.terms == kMostTerms) flush();
        std::ranges::copy(by_column, pending.weight[pending.terms]);
        pending.vector[pending.terms++] = vector;
      };
      for (std::size_t j = 0; j < weights.size(); ++j) include(basis<C>(j), weights[j]);
      if (with_drift) include(rows<C>(drift_), std::vector<double>(columns_, 1));
      flush();
    });
    stream_.finished(Stage::kNearVectors);
  }

  template <int C>
  void sort(const Inputs<Real, C>& inputs) {
    if (inputs.normals != nullptr) stream_.zero(sums_.data(), sums_.size());
    double* totals = inputs.normals != nullptr ? &sums_.data()->norm[0] : nullptr;
    with_dots<C>(inputs.normals, inputs.normals, totals, [&](double* norms) {
      launch(sort_inputs<Real, C>, matrix_->order(), factors_.data(), spec_.particles, inputs,
             norms);
    });
    stream_.finished(Stage::kNearVectors);
  }

  template <int C, int V>
  void product(Operands<Real, C, V> vectors) {
    with_dots<C>(vectors.in[0], vectors.out[0], vectors.rayleigh, [&](double* rayleigh) {
      vectors.rayleigh = rayleigh;
      matrix_->multiply(vectors);
    });
    stream_.finished(Stage::kNearProduct);
  }

  /// Calls make(totals), which also adds a . b to them unless they are null. An Adder needs a
  /// kernel that can be launched twice, so a reproducible run has one more for that.
  template <int C, class Make>
  void with_dots(const Row<Real, C>* a, const Row<Real, C>* b, double* totals, Make make) {
    if (totals == nullptr || !stream_.reproducible()) return make(totals);
    make(nullptr);
    launch_summing(stream_, std::span(totals, C), dot_rows<Real, C>,
                   blocks_for(spec_.particles, kNearThreads), kNearThreads, spec_.particles, a, b,
                   totals);
  }

  template <class Body>
  void with_width(Body body) {
    if (columns_ == 1) {
      body.template operator()<1>();
    } else {
      body.template operator()<kWidestGroup>();
    }
  }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, Arguments... arguments) {
    stream_.launch(kernel, blocks_for(spec_.particles, kNearThreads), kNearThreads, arguments...);
  }

  /// Every vector has room for the widest group so far: a recording takes each group to the
  /// greatest depth, and cannot allocate.
  template <int C>
  Row<Real, C>* rows(Vector& vector) {
    row_bytes_ = std::max(row_bytes_, sizeof(Row<Real, C>));
    vector.reserve(spec_.particles * row_bytes_);
    return reinterpret_cast<Row<Real, C>*>(vector.data());
  }

  template <int C>
  Row<Real, C>* basis(std::size_t j) {
    while (j >= basis_.size()) basis_.emplace_back(context_.memory);
    return rows<C>(basis_[j]);
  }

  Context& context_;
  TermSpec spec_;
  Stream stream_;
  std::unique_ptr<NearMatrix<Real>> matrix_;
  Buffer<double> factors_;

  int columns_ = 1;
  bool forces_wait_ = false;
  int most_steps_ = 0;  ///< of the host's recent solves
  int shallower_ = 0;   ///< solves since one took that many
  std::size_t row_bytes_ = 0;
  Vector drift_;
  std::vector<Vector> basis_;
  Buffer<StepSums> sums_;
  Buffer<StepSums> sums_seen_;
  Buffer<FoundWeights> found_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_near_term(Context& context, const TermSpec& spec) {
  if (spec.interaction.is_scalar()) return make_scalar_near_term(context, spec);
  return make_in_precision<VectorNearTerm>(spec, context);
}

double near_bytes(const TermSpec& spec, const NearLoad& load) {
  const int real = bytes_of(spec.precision);
  const double vector = real * (load.columns == 1 ? 4 : 3 * kWidestGroup);
  const double pairs =
      spec.box.is_open() ? 8.0 * real * spec.particles : list_for(spec).bytes(real, load.row);
  const double radii = spec.radii ? real + 2 * sizeof(double) : 0;
  return pairs + (radii + vector * load.vectors) * spec.particles +
         sizeof(StepSums) * 2.0 * kMostLanczosSteps;
}

}  // namespace perrin::gpu
