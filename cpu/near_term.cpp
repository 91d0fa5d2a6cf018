#include "core/ewald/near_term.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "core/ewald/courier.hpp"
#include "core/krylov/lanczos_update.hpp"
#include "cpu/near_matrix.hpp"
#include "cpu/normals.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

constexpr int kSampledChunks = 64;
constexpr int kFewestSent = 2048;  // chunks of one column that are worth a copy of their own
constexpr int kMostGuessedSteps = 4;
constexpr double kLoosestCosine = 0.04;  // between one Lanczos vector and the next

int width_for(int columns) {
  return columns <= 2 ? 1 : columns <= kWidestGroup / 2 ? kWidestGroup / 2 : kWidestGroup;
}

/// Stores the near matrix once for each set of positions, and streams it through each product.
template <class Real>
class StoredNearTerm final : public NearTerm {
 public:
  StoredNearTerm(const TermSpec& spec, Device& host, Device& owner)
      : NearTerm(spec),
        memory_(host.memory()),
        courier_(host, owner, clock_),
        spec_(spec),
        matrix_(spec, memory_, courier_.memory()),
        drift_(courier_.memory()),
        partial_sums_(matrix_.chunks()),
        partial_norms_(matrix_.chunks()) {}

  void set_positions(ConstBlock positions) override {
    clock_.start();
    matrix_.sort(courier_.fetch(positions));
    clock_.finished(Stage::kSearch);
    courier_.set_order(matrix_.row_of(), spec_.particles);
  }

  void wait() override {}
  StageClock& clock() override { return clock_; }

 private:
  using Vector = Buffer<Real>;
  using ColumnSums = PerColumn<double>;

  /// It waits for the first vector to be asked for, which can then cross the bus meanwhile.
  void find_pairs() {
    if (matrix_.find_pairs()) clock_.finished(Stage::kSearch);
  }

  int begin_group(int remaining) override {
    clock_.start();
    courier_.settle();
    width_ = width_for(remaining);
    columns_ = std::min(remaining, width_);
    return columns_;
  }

  void multiply(ConstBlock forces, double scale) override {
    const Vector& input = load(forces, scale);
    fit(drift_);
    for_each_chunk([&](int c) { matrix_.multiply(c, width_, input.data(), part(drift_, c)); });
    clock_.finished(Stage::kNearProduct);
  }

  const Vector& load(ConstBlock block, double scale) {
    Vector& rows = basis(0);
    std::fill(&rows[row_size() * spec_.particles], &rows[part_size() * matrix_.chunks()], Real(0));
    courier_.load(block, scale, spec_.precision, width_, rows.data());
    find_pairs();
    courier_.settle();
    return rows;
  }

  void draw(const NormalSource& source, Block result) override {
    // A GPU draws a block and sends it sooner than the CPU could draw it.
    const bool sent = courier_.remote() && width_ > 1;
    if (sent) courier_.owner().fill_normal(source, result);
    const Vector& start = sent ? load(result, 1) : basis(0);
    find_pairs();
    norms_ = {sum_over_chunks([&](int c) {
      if (!sent) draw_chunk(source, c, part(start, c));
      return dot(start, start, c);
    })};
    rayleighs_.clear();
    clock_.finished(Stage::kNearVectors);
  }

  void draw_chunk(const NormalSource& source, int chunk, Real* out) const {
    const auto ids = matrix_.ids(chunk);
    const auto rows = static_cast<int>(ids.size());
    if (columns_ < width_ || rows < kRowsPerChunk) std::fill_n(out, part_size(), Real(0));
    NormalBatch<Real> normals;
    for (int column = 0; column < columns_; ++column) {
      normals.draw(source.skipping(column), ids);
      for (int i = 0; i < rows; ++i) put(out + i * row_size() + column, normals[i].first_three());
    }
  }

  /// Wide vectors are bound by memory, so a step makes one pass with a guess of q_j . A q_j, and a
  /// second only if that guess was poor. The recurrence is exact for any guess; a good one keeps
  /// the basis near enough to orthogonal for the error estimate.
  void extend(int j) override {
    const Vector& next = basis(j + 1);
    const Vector& current = basis_[j];
    const ColumnSums norm = norms_[j];
    ColumnSums& rayleigh = rayleighs_.emplace_back(guess_rayleigh(j));
    const auto factors = [&](double LanczosUpdate::*which) {
      return by_lane([&](int c) {
        return LanczosUpdate::of(norm[c], rayleigh[c], j > 0 ? norms_[j - 1][c] : 0).*which;
      });
    };
    const PerColumn<Real> of_product = factors(&LanczosUpdate::product);
    const PerColumn<Real> of_current = factors(&LanczosUpdate::current);
    const PerColumn<Real> of_previous = factors(&LanczosUpdate::previous);
    const ColumnSums overlap = sum_over_chunks([&](int c) {
      Real* out = part(next, c);
      matrix_.multiply(c, width_, current.data(), out);
      kernels_.combine(of_current, part(current, c), of_product, out, part_size());
      if (j > 0) kernels_.combine(of_previous, part(basis_[j - 1], c), ones(), out, part_size());
      partial_norms_[c] = dot(next, next, c);
      return dot(current, next, c);
    });
    ColumnSums& next_norm = norms_.emplace_back(total(partial_norms_));
    clock_.finished(Stage::kNearProduct);

    const PerColumn<Real> excess = by_lane([&](int c) {
      const double allowed = guesses(j) ? kLoosestCosine * std::sqrt(norm[c] * next_norm[c]) : 0;
      return std::abs(overlap[c]) > allowed ? -overlap[c] / norm[c] : 0;
    });
    if (excess == PerColumn<Real>{}) return;
    for (int c = 0; c < columns_; ++c) rayleigh[c] -= excess[c] * std::pow(norm[c], 1.5);
    next_norm = sum_over_chunks([&](int c) {
      kernels_.combine(excess, part(current, c), ones(), part(next, c), part_size());
      return dot(next, next, c);
    });
    clock_.finished(Stage::kNearVectors);
  }

  /// Later vectors gather in the densest places, which a sample may miss.
  [[nodiscard]] bool guesses(int j) const {
    return width_ > 1 && matrix_.chunks() >= 4 * kSampledChunks && j < kMostGuessedSteps;
  }

  /// From a sample of the rows. It overwrites q_{j+1}.
  ColumnSums guess_rayleigh(int j) {
    if (!guesses(j)) return {};
    std::vector<PerColumn<Real>> rayleighs(kSampledChunks);
    std::vector<PerColumn<Real>> norms(kSampledChunks);
    parallel_for(kSampledChunks, [&](int sample) {
      const int c = matrix_.chunks() * sample / kSampledChunks;
      matrix_.multiply(c, width_, basis_[j].data(), part(basis_[j + 1], c));
      rayleighs[sample] = dot(basis_[j], basis_[j + 1], c);
      norms[sample] = dot(basis_[j], basis_[j], c);
    });
    ColumnSums guess = total(rayleighs);
    const ColumnSums sampled = total(norms);
    for (int c = 0; c < columns_; ++c) guess[c] *= sampled[c] > 0 ? norms_[j][c] / sampled[c] : 0;
    return guess;
  }

  std::vector<LanczosSums> sums(int /*steps*/) override {
    std::vector<LanczosSums> sums(columns_);
    for (int column = 0; column < columns_; ++column) {
      for (const auto& norm : norms_) sums[column].norm.push_back(norm[column]);
      for (const auto& rayleigh : rayleighs_) sums[column].rayleigh.push_back(rayleigh[column]);
    }
    return sums;
  }

  void finish_group(bool with_drift, const std::vector<std::vector<double>>& weights,
                    Block result) override {
    const Vector& sum = with_drift ? drift_ : basis_[0];
    if (!weights.empty()) {
      std::vector<PerColumn<Real>> factors;
      for (const auto& by_column : weights) {
        factors.push_back(by_lane([&](int c) { return by_column[c]; }));
      }
      // Each piece crosses the bus while the next is summed.
      const int chunks = matrix_.chunks();
      const int piece = courier_.remote() ? std::max(kFewestSent / width_, chunks / 8) : chunks;
      for (int first = 0; first < chunks; first += piece) {
        if (first > 0)
          courier_.send_ahead(sum.data(), spec_.precision, width_, first * kRowsPerChunk);
        parallel_for(std::min(piece, chunks - first),
                     [&](int c) { add_basis(factors, sum, first + c); });
      }
    }
    clock_.finished(Stage::kNearVectors);
    courier_.store(sum.data(), spec_.precision, width_, result);
  }

  void add_basis(const std::vector<PerColumn<Real>>& factors, const Vector& sum, int chunk) const {
    for (std::size_t j = 0; j < factors.size(); ++j) {
      const bool in_place = &basis_[j] == &sum;
      kernels_.combine(factors[j], part(basis_[j], chunk), in_place ? PerColumn<Real>{} : ones(),
                       part(sum, chunk), part_size());
    }
  }

  template <class Task>
  void for_each_chunk(Task task) const {
    parallel_for(matrix_.chunks(), task);
  }

  template <class Term>
  ColumnSums sum_over_chunks(Term term) {
    for_each_chunk([&](int c) { partial_sums_[c] = term(c); });
    return total(partial_sums_);
  }

  [[nodiscard]] PerColumn<Real> dot(const Vector& a, const Vector& b, int chunk) const {
    return kernels_.dot(part(a, chunk), part(b, chunk), part_size());
  }

  /// Adds the chunks' sums in a fixed order, so the number of threads changes nothing.
  [[nodiscard]] ColumnSums total(const std::vector<PerColumn<Real>>& partials) const {
    ColumnSums lanes{};
    for (const auto& partial : partials) {
      for (int lane = 0; lane < kWidestGroup; ++lane) lanes[lane] += partial[lane];
    }
    for (int lane = width_; lane < kWidestGroup; ++lane) lanes[lane % width_] += lanes[lane];
    return lanes;
  }

  template <class OfColumn>
  [[nodiscard]] PerColumn<Real> by_lane(OfColumn of_column) const {
    PerColumn<Real> lanes{};
    for (int lane = 0; lane < kWidestGroup; ++lane) {
      if (lane % width_ < columns_) lanes[lane] = static_cast<Real>(of_column(lane % width_));
    }
    return lanes;
  }

  static PerColumn<Real> ones() {
    PerColumn<Real> lanes;
    lanes.fill(1);
    return lanes;
  }

  Vector& basis(std::size_t j) {
    if (j == basis_.size()) basis_.emplace_back(j == 0 ? courier_.memory() : memory_);
    fit(basis_[j]);
    return basis_[j];
  }

  /// A single column's product reads one number past the last row.
  void fit(Vector& vector) const {
    const std::size_t size = matrix_.chunks() * part_size();
    vector.reserve(size + 1);
    vector[size] = 0;
  }

  void put(Real* at, Vec3<Real> v) const {
    std::tie(at[0], at[width_], at[2 * width_]) = std::tie(v.x, v.y, v.z);
  }

  [[nodiscard]] Real* part(const Vector& vector, int chunk) const {
    return vector.data() + chunk * part_size();
  }
  [[nodiscard]] std::size_t row_size() const { return std::size_t{3} * width_; }
  [[nodiscard]] std::size_t part_size() const { return row_size() * kRowsPerChunk; }

  HostClock clock_;
  Memory& memory_;
  Courier courier_;
  TermSpec spec_;
  NearKernels<Real> kernels_ = NearKernels<Real>::best();
  NearMatrix<Real> matrix_;

  int columns_ = 1;
  int width_ = 1;
  Vector drift_;
  std::vector<Vector> basis_;
  std::vector<PerColumn<Real>> partial_sums_;
  std::vector<PerColumn<Real>> partial_norms_;
  std::vector<ColumnSums> norms_;
  std::vector<ColumnSums> rayleighs_;
};

}  // namespace

std::unique_ptr<NearTerm> make_near_term(Device& host, Device& owner, const TermSpec& spec) {
  return make_in_precision<NearTerm, StoredNearTerm>(spec, host, owner);
}

double near_bytes(const TermSpec& spec, const NearLoad& load) {
  const double real = bytes_of(spec.precision);
  const double sorting = 8 * real + sizeof(Vec3d) + 4 * sizeof(int);
  const double pairs = 1.25 * load.row * (6 * real + sizeof(int));
  return (sorting + pairs + 3 * real * width_for(load.columns) * load.vectors) *
         (spec.particles + kRowsPerChunk);
}

}  // namespace perrin::cpu
