#include "core/ewald/near_term.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/ewald/courier.hpp"
#include "core/ewald/pair_law.hpp"
#include "core/krylov/lanczos_update.hpp"
#include "cpu/near_kernels.hpp"
#include "cpu/near_matrix.hpp"
#include "cpu/normals.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

constexpr int kFewestSent = 2048;  // chunks of one column that are worth a copy of their own
constexpr int kFewestForPolynomial = 4096;  // particles, for one column to speak for all

int width_for(int columns) {
  return columns <= 2 ? 1 : columns <= kWidestGroup / 2 ? kWidestGroup / 2 : kWidestGroup;
}

/// Finds the near matrix once for each set of positions, and streams it through each product.
template <class Real>
class StoredNearTerm final : public NearTerm {
 public:
  StoredNearTerm(const TermSpec& spec, Device& host, Device& owner)
      : NearTerm(spec),
        memory_(host.memory()),
        courier_(host, owner, clock_, unbalancing_factors(spec)),
        spec_(spec),
        matrix_(make_near_matrix<Real>(spec, memory_, courier_.memory())),
        drift_(courier_.memory()),
        partial_sums_(matrix_->chunks()) {}

  void reshape(const Box& box) override { matrix_->reshape(box); }

  void set_positions(ConstBlock positions) override {
    clock_.start();
    matrix_->sort(courier_.fetch(positions));
    clock_.finished(Stage::kSearch);
    polynomial_.reset();
    courier_.set_order(matrix_->row_of(), spec_.particles);
  }

  void wait() override {}
  StageClock& clock() override { return clock_; }

 private:
  using Vector = Buffer<Real>;
  using ColumnSums = PerColumn<double>;

  /// It waits for the first vector to be asked for, which can then cross the bus meanwhile.
  void find_pairs() {
    if (matrix_->find_pairs({})) clock_.finished(Stage::kSearch);
  }

  int begin_group(int remaining) override {
    clock_.start();
    courier_.settle();
    width_ = width_for(remaining);
    columns_ = std::min(remaining, width_);
    return columns_;
  }

  void multiply(ConstBlock forces, double scale) override {
    const Vector& input = basis(0);
    send_for(forces, scale, input);
    find_pairs();
    courier_.settle();
    fit(drift_);
    for_each_chunk([&](int c) { matrix_->multiply(c, width_, input.data(), part(drift_, c)); });
    clock_.finished(Stage::kNearProduct);
  }

  /// The rows are there once the courier has settled.
  void send_for(ConstBlock block, std::optional<double> scale, const Vector& rows) {
    std::fill(&rows[row_size() * spec_.particles], &rows[part_size() * matrix_->chunks()], Real(0));
    courier_.load(block, scale, spec_.precision, width_, rows.data());
  }

  /// Likewise. A GPU draws a block and sends it sooner than the CPU could draw it.
  void order_normals(const NormalSource& source, Block scratch, const Vector& rows) {
    if (courier_.remote() && width_ > 1) {
      courier_.owner().fill_normal(source, scratch);
      send_for(scratch, std::nullopt, rows);
    } else {
      for_each_chunk([&](int c) { draw_chunk(source, c, part(rows, c)); });
      clock_.finished(Stage::kNearVectors);
    }
  }

  void draw(const NormalSource& source, Block result) override {
    const Vector& start = basis(0);
    order_normals(source, result, start);
    find_pairs();
    if (width_ > 1) courier_.settle();
    begin_recurrence(start);
  }

  void begin_recurrence(const Vector& start) {
    norms_ = {sum_over_chunks([&](int c) { return dot(start, start, c); })};
    rayleighs_.clear();
    clock_.finished(Stage::kNearVectors);
  }

  /// A large matrix is bound by memory. The drift and Lanczos' first product take each chunk as it
  /// is found, which spares two passes over it.
  void multiply_and_draw(const Request& group) override {
    if (courier_.remote()) return NearTerm::multiply_and_draw(group);
    const Vector& start = basis(0);
    const Vector& next = basis(1);
    const Vector& forces = basis(2);  // Lanczos needs it only later
    fit(drift_);
    send_for(group.forces, group.force_scale, forces);
    order_normals(group.noise.value(), group.result, start);
    begin_recurrence(start);
    const bool searched = matrix_->find_pairs([&](int c) {
      matrix_->multiply(c, width_, forces.data(), part(drift_, c));
      partial_sums_[c] = rayleigh_after_product(start, next, c);
    });
    rayleighs_.push_back(total_of_chunks());
    clock_.finished(searched ? Stage::kSearch : Stage::kNearProduct);
  }

  PerColumn<Real> rayleigh_after_product(const Vector& in, const Vector& out, int chunk) const {
    matrix_->multiply(chunk, width_, in.data(), part(out, chunk));
    return dot(in, out, chunk);
  }

  void draw_chunk(const NormalSource& source, int chunk, Real* out) const {
    const auto ids = matrix_->ids(chunk);
    const auto rows = static_cast<int>(ids.size());
    if (columns_ < width_ || rows < kRowsPerChunk) std::fill_n(out, part_size(), Real(0));
    NormalBatch<Real> normals;
    for (int column = 0; column < columns_; ++column) {
      normals.draw(source.skipping(column), ids);
      for (int i = 0; i < rows; ++i) put(out + i * row_size() + column, normals[i].first_three());
    }
  }

  /// Wide vectors are bound by memory. With the root as a polynomial, Horner's rule takes one
  /// product fewer than Lanczos and no other pass over them.
  int draw_by_shortcut(const Request& group) override {
    if (width_ == 1 || spec_.particles < kFewestForPolynomial) return 0;
    // One column says too little of a few large spheres, or of a cloud's few collective modes.
    if (spec_.radii || spec_.box.is_open()) return 0;
    if (polynomial_ && polynomial_->empty()) return 0;
    const Vector& normals = drift_;
    fit(drift_);
    order_normals(group.noise.value(), group.result, normals);
    find_pairs();
    if (!polynomial_) polynomial_ = seek_polynomial();
    courier_.settle();
    if (polynomial_->empty()) return 0;

    const auto coefficient = [&](int power) {
      return by_lane([&](int) { return group.noise_scale * (*polynomial_)[power]; });
    };
    const int degree = static_cast<int>(polynomial_->size()) - 1;
    const Real* in = normals.data();
    for (int power = degree - 1; power >= 0; --power) {
      const Vector& out = basis(power % 2);
      const PerColumn<Real> of_normals = coefficient(power);
      const PerColumn<Real> of_product = power == degree - 1 ? coefficient(degree) : ones();
      const auto step = [&](int c) {
        matrix_->multiply(c, width_, in, part(out, c));
        kernels_.combine(of_normals, part(normals, c), of_product, part(out, c), part_size());
      };
      power > 0 ? for_each_chunk(step) : send_as_made(out, step);
      in = out.data();
    }
    clock_.finished(Stage::kNearProduct);
    courier_.store(in, spec_.precision, width_, group.result);
    return degree;
  }

  /// By Lanczos on one column of its own, so that the noise is linear in its normal numbers.
  std::vector<double> seek_polynomial() {
    const auto group = std::pair(std::exchange(width_, 1), std::exchange(columns_, 1));
    const bool timed = clock_.enabled();
    clock_.enable(false);  // none of this is the block's products
    draw({0, RandomStream::kTuning}, {});
    std::vector<double> polynomial = root_polynomial(*this, spec_.noise_tolerance);
    clock_.enable(timed);
    clock_.finished(Stage::kNearVectors);
    std::tie(width_, columns_) = group;
    return polynomial;
  }

  void extend(int j) override {
    const Vector& next = basis(j + 1);
    const Vector& current = basis_[j];
    if (std::ssize(rayleighs_) == j) {
      rayleighs_.push_back(
          sum_over_chunks([&](int c) { return rayleigh_after_product(current, next, c); }));
      clock_.finished(Stage::kNearProduct);
    }
    const ColumnSums& rayleigh = rayleighs_[j];

    const auto factors = [&](double LanczosUpdate::* which) {
      return by_lane([&](int c) {
        return LanczosUpdate::of(norms_[j][c], rayleigh[c], j > 0 ? norms_[j - 1][c] : 0).*which;
      });
    };
    const PerColumn<Real> of_product = factors(&LanczosUpdate::product);
    const PerColumn<Real> of_current = factors(&LanczosUpdate::current);
    const PerColumn<Real> of_previous = factors(&LanczosUpdate::previous);
    norms_.push_back(sum_over_chunks([&](int c) {
      Real* out = part(next, c);
      kernels_.combine(of_current, part(current, c), of_product, out, part_size());
      if (j > 0) kernels_.combine(of_previous, part(basis_[j - 1], c), ones(), out, part_size());
      return dot(next, next, c);
    }));
    clock_.finished(Stage::kNearVectors);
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
      send_as_made(sum, [&](int c) { add_basis(factors, sum, c); });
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
    parallel_for(matrix_->chunks(), task);
  }

  /// Each piece of `rows` crosses the bus while the next is made.
  template <class Task>
  void send_as_made(const Vector& rows, Task make_chunk) {
    const int chunks = matrix_->chunks();
    const int piece = courier_.remote() ? std::max(kFewestSent / width_, chunks / 8) : chunks;
    for (int first = 0; first < chunks; first += piece) {
      if (first > 0)
        courier_.send_ahead(rows.data(), spec_.precision, width_, first * kRowsPerChunk);
      parallel_for(std::min(piece, chunks - first), [&](int c) { make_chunk(first + c); });
    }
  }

  template <class Term>
  ColumnSums sum_over_chunks(Term term) {
    for_each_chunk([&](int c) { partial_sums_[c] = term(c); });
    return total_of_chunks();
  }

  /// In a fixed order, so that the number of threads changes nothing.
  [[nodiscard]] ColumnSums total_of_chunks() const {
    ColumnSums lanes{};
    for (const auto& partial : partial_sums_) {
      for (int lane = 0; lane < kWidestGroup; ++lane) lanes[lane] += partial[lane];
    }
    for (int lane = width_; lane < kWidestGroup; ++lane) lanes[lane % width_] += lanes[lane];
    return lanes;
  }

  [[nodiscard]] PerColumn<Real> dot(const Vector& a, const Vector& b, int chunk) const {
    return kernels_.dot(part(a, chunk), part(b, chunk), part_size());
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
    while (j >= basis_.size()) basis_.emplace_back(basis_.empty() ? courier_.memory() : memory_);
    fit(basis_[j]);
    return basis_[j];
  }

  /// A single column's product reads one number past the last row.
  void fit(Vector& vector) const {
    const std::size_t size = matrix_->chunks() * part_size();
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
  std::unique_ptr<NearMatrix<Real>> matrix_;

  int columns_ = 1;
  int width_ = 1;
  Vector drift_;
  std::deque<Vector> basis_;
  std::vector<PerColumn<Real>> partial_sums_;
  std::vector<ColumnSums> norms_;
  std::vector<ColumnSums> rayleighs_;
  std::optional<std::vector<double>> polynomial_;  ///< once it has been sought at these positions
};

}  // namespace

std::unique_ptr<EwaldTerm> make_near_term(Device& host, Device& owner, const TermSpec& spec) {
  if (spec.interaction.is_scalar()) return make_scalar_near_term(host, owner, spec);
  return make_in_precision<StoredNearTerm>(spec, host, owner);
}

double near_bytes(const TermSpec& spec, const NearLoad& load) {
  const double real = bytes_of(spec.precision);
  const double sorting =
      (spec.radii ? 16 : 15) * real + 4 * sizeof(int) + (spec.radii ? sizeof(double) : 0);
  const double pairs = 1.25 * load.row * (6 * real + sizeof(int));
  return (sorting + pairs + 3 * real * width_for(load.columns) * load.vectors) *
         (spec.particles + kRowsPerChunk);
}

}  // namespace perrin::cpu
