#include <algorithm>
#include <vector>

#include "core/ewald/near_term.hpp"
#include "gpu/binning.cuh"
#include "gpu/near_kernels.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

/// What few rows of an even suspension exceed.
int usual_longest_row(double mean) {
  return static_cast<int>(std::min(mean + 3 * std::sqrt(mean) + 2, 1e9));
}

CellGrid grid_for(const TermSpec& spec) {
  return CellGrid::covering(spec.box, spec.cutoff, std::max(32768.0, 2.0 * spec.particles));
}

template <class Real>
class ListedNearTerm final : public NearTerm {
 public:
  ListedNearTerm(const TermSpec& spec, Context& context)
      : NearTerm(spec),
        context_(context),
        spec_(spec),
        pair_(RpyPair<Real>::fit(spec.cutoff, spec.shape)),
        grid_(grid_for(spec)),
        binning_(context.memory, spec.particles, {grid_.cells}),
        counts_(context.memory, spec.particles),
        list_(context.memory),
        longest_(context.memory, 1),
        longest_seen_(context.staging, 1),
        drift_(context.memory),
        sums_(context.memory, kMostLanczosSteps + 1),
        sums_seen_(context.staging, kMostLanczosSteps + 1) {
    stream_.zero(longest_.data(), 1);
    longest_seen_[0] = 0;
    if (grid_.nearest_image_suffices()) {
      resize_list(usual_longest_row(mean_row(spec.cutoff, spec.particles / spec.box.volume())));
    }
  }

  void set_positions(ConstBlock positions) override {
    stream_.follow(context_.main);
    stream_.start();
    binning_.sort(stream_, positions, spec_.to_fraction);
    if (capacity_ > 0) {
      // The length arrives a step or two late, which costs nothing but the speed of a few rows.
      const int longest = *static_cast<volatile int*>(longest_seen_.data());
      if (longest > capacity_) grow_list(longest + longest / 8);
      launch(find_neighbours<Real>, neighbours(), pair_.cutoff_squared, longest_.data());
      check(cudaMemcpyAsync(longest_seen_.data(), longest_.data(), sizeof(int),
                            cudaMemcpyDeviceToHost, stream_));
    }
    stream_.finished(Stage::kSearch);
  }

  void wait() override { context_.main.follow(stream_); }
  StageClock& clock() override { return stream_; }

 private:
  using Vector = Buffer<std::byte>;

  void resize_list(int neighbours) {
    const int quads = (std::min(neighbours, spec_.particles) + 3) / 4;
    list_.reserve(static_cast<std::size_t>(quads) * spec_.particles);
    capacity_ = 4 * quads;
  }

  /// A longer list is a luxury, so it takes at most half of the memory that is left.
  void grow_list(int wanted) {
    if (short_of_memory_) return;
    const std::size_t spare = (context_.memory.capacity() - context_.memory.in_use()) / 2;
    const std::size_t affordable = capacity_ + spare / (sizeof(int) * spec_.particles) / 4 * 4;
    short_of_memory_ = affordable < static_cast<std::size_t>(wanted);
    resize_list(short_of_memory_ ? static_cast<int>(affordable) : wanted);
  }

  int begin_group(int remaining) override {
    stream_.follow(context_.main);
    stream_.start();
    columns_ = std::min(remaining, kWidestGroup);
    return columns_;
  }

  void multiply(ConstBlock forces, double scale) override {
    with_width([&]<int C>() {
      launch(sort_forces<Real, C>, binning_.sites(), forces, scale, basis<C>(0));
      stream_.finished(Stage::kNearVectors);
      launch(near_product<Real, C>, neighbours(), pair_, basis<C>(0), rows<C>(drift_), nullptr);
      stream_.finished(Stage::kNearProduct);
    });
  }

  void draw(const NormalSource& source, Block /*result*/) override {
    stream_.zero(sums_.data(), sums_.size());
    with_width([&]<int C>() {
      launch(draw_normals<Real, C>, binning_.sites(), spec_.particles, source, columns_,
             basis<C>(0), sums_.data());
    });
    stream_.finished(Stage::kNearVectors);
  }

  void extend(int j) override {
    with_width([&]<int C>() {
      StepSums* sums = sums_.data() + j;
      Row<Real, C>* next = basis<C>(j + 1);
      launch(near_product<Real, C>, neighbours(), pair_, basis<C>(j), next, &sums->rayleigh[0]);
      stream_.finished(Stage::kNearProduct);
      launch(lanczos_update<Real, C>, spec_.particles, j > 0 ? basis<C>(j - 1) : nullptr,
             basis<C>(j), next, sums);
      stream_.finished(Stage::kNearVectors);
    });
  }

  std::vector<LanczosSums> sums(int steps) override {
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

  void finish_group(bool with_drift, const std::vector<std::vector<double>>& weights,
                    Block result) override {
    with_width([&]<int C>() {
      Combination<Real, C> pending{};
      bool written = false;
      const auto flush = [&] {
        launch(combine_unsorted<Real, C>, pending, binning_.sites(), written, result);
        pending = {};
        written = true;
      };
      const auto include = [&](const Row<Real, C>* vector, const std::vector<double>& by_column) {
        if (pending.terms == pending.kMostTerms) flush();
        std::ranges::copy(by_column, pending.weight[pending.terms]);
        pending.vector[pending.terms++] = vector;
      };
      if (with_drift) include(rows<C>(drift_), std::vector<double>(columns_, 1));
      for (std::size_t j = 0; j < weights.size(); ++j) include(basis<C>(j), weights[j]);
      flush();
    });
    stream_.finished(Stage::kNearVectors);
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

  template <int C>
  Row<Real, C>* rows(Vector& vector) const {
    vector.reserve(spec_.particles * sizeof(Row<Real, C>));
    return reinterpret_cast<Row<Real, C>*>(vector.data());
  }

  template <int C>
  Row<Real, C>* basis(std::size_t j) {
    if (j == basis_.size()) basis_.emplace_back(context_.memory);
    return rows<C>(basis_[j]);
  }

  Neighbours<Real> neighbours() const {
    const Basis<double>& lattice = spec_.box.vectors();
    return {spec_.particles,  grid_,
            lattice,          lattice.scaled(Site<Real>::kUnit).template as<Real>(),
            binning_.sites(), binning_.starts(),
            capacity_,        counts_.data(),
            list_.data()};
  }

  Context& context_;
  TermSpec spec_;
  Stream stream_;
  RpyPair<Real> pair_;
  CellGrid grid_;
  Binning<Real> binning_;

  int capacity_ = 0;
  bool short_of_memory_ = false;
  Buffer<int> counts_;
  Buffer<int4> list_;
  Buffer<int> longest_;
  Buffer<int> longest_seen_;

  int columns_ = 1;
  Vector drift_;
  std::vector<Vector> basis_;
  Buffer<StepSums> sums_;
  Buffer<StepSums> sums_seen_;
};

}  // namespace

std::unique_ptr<NearTerm> make_near_term(Context& context, const TermSpec& spec) {
  return make_in_precision<NearTerm, ListedNearTerm>(spec, context);
}

double near_bytes(const TermSpec& spec, const NearLoad& load) {
  const double real = bytes_of(spec.precision);
  const double sorting = 8 * real + sizeof(int);
  const double list = sizeof(int) * (std::min(usual_longest_row(load.row), spec.particles) + 3.0);
  const double vector = real * (load.columns == 1 ? 4 : 3 * kWidestGroup);
  return (sorting + list + vector * load.vectors) * spec.particles +
         1.1 * sizeof(int) * grid_for(spec).count() + sizeof(StepSums) * 2.0 * kMostLanczosSteps;
}

}  // namespace perrin::gpu
