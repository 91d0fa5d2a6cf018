#include "core/balance/calibration.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <random>

namespace perrin {
namespace {

constexpr double kDensity = 0.048;  // volume fraction 0.2
constexpr double kEnoughMs = 8;     // the next round takes eight times as long

/// Spheres near the points of a cubic lattice, in random order.
std::vector<Vec3d> loose_lattice(int side, double edge) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same test every time
  std::uniform_real_distribution<double> jitter(0, 0.3);
  std::vector<Vec3d> positions;
  for (int i = 0; i < side * side * side; ++i) {
    const Vec3d point = Vec3i{i / (side * side), i / side % side, i % side}.as<double>();
    positions.push_back(edge / side *
                        (point + Vec3d{jitter(random), jitter(random), jitter(random)}));
  }
  std::ranges::shuffle(positions, random);
  return positions;
}

StageTimes best_times(EwaldTerm& term, ConstBlock positions, const Request& request) {
  term.clock().enable(true);
  StageTimes best;
  best.ms.fill(HUGE_VAL);
  for (int repeat = 0; repeat < 3; ++repeat) {
    term.set_positions(positions);
    term.start(request);
    term.wait();
    const StageTimes times = term.clock().take();
    std::ranges::transform(best.ms, times.ms, best.ms.begin(), std::ranges::min);
  }
  term.clock().enable(false);
  return best;
}

std::string page_name(const std::string& subject, Precision precision) {
  return fmt::format("{}, {}-byte reals", subject, bytes_of(precision));
}

std::string page_of_mesh(const std::string& device, Vec3i mesh, Precision precision) {
  return page_name(fmt::format("{}x{}x{} mesh on {}", mesh.x, mesh.y, mesh.z, device), precision);
}

constexpr auto kFftRow = static_cast<std::size_t>(Stage::kFft);

struct Trial {
  double cutoff;
  int mesh_factor;  ///< 1 or 2
  int order;
  Interpolation interpolation;
  Duty duty;
};

constexpr Duty kDrift{1, 0};
constexpr Duty kStep{1, 1};
constexpr Duty kNoise{0, 1};  // a near half may do some of a whole step in its search
constexpr Duty kBlock{0, 8};
constexpr auto kFly = Interpolation::kOnTheFly;
constexpr std::array kNearTrials = {Trial{3, 1, 4, kFly, kDrift}, Trial{3, 1, 4, kFly, kBlock},
                                    Trial{5.5, 1, 4, kFly, kNoise}, Trial{4.5, 1, 4, kFly, kBlock}};
constexpr std::array kWaveTrials = {Trial{6, 1, 4, kFly, kDrift}, Trial{6, 1, 8, kFly, kStep},
                                    Trial{6, 1, 6, Interpolation::kStored, kDrift},
                                    Trial{3.5, 2, 6, kFly, kStep}, Trial{3.5, 2, 4, kFly, kDrift}};

enum class Half { kNear, kWave };

class Calibrator {
 public:
  Calibrator(Halves halves, Half half, Precision precision)
      : halves_(halves), half_(half), precision_(precision) {}

  /// Doubles the system's side until a round of trials is long enough to time well. The meshes are
  /// powers of two, since cuFFT takes a tenth of a second to prepare each new size.
  StageTable run() {
    try {
      round(9);
      for (int side = 18; side <= 72 && round(side) < kEnoughMs;) side *= 2;
    } catch (const OutOfMemory&) {
      complete_ = false;  // a cap holds here too, and the smaller systems must do
    }
    return fit_rates(samples_);
  }

  [[nodiscard]] bool complete() const { return complete_; }

 private:
  double round(int side) {
    const double edge = side / std::cbrt(kDensity);
    const Buffer<Vec3d> positions = halves_.wave->upload<Vec3d>(loose_lattice(side, edge));
    const ConstBlock block{positions.data(), side * side * side, 1};
    double total = 0;
    for (const Trial& trial : half_ == Half::kNear ? std::span<const Trial>(kNearTrials)
                                                   : std::span<const Trial>(kWaveTrials)) {
      const int mesh = side / 9 * 16 * trial.mesh_factor;
      total += measure(
          {Box::cube(edge), 1, block.particles, Crowding(kDensity), 1e-3, trial.duty},
          {trial.cutoff, 8, {mesh, mesh, mesh}, trial.order, trial.interpolation, precision_},
          block);
    }
    return total;
  }

  double measure(const Workload& workload, const EwaldPlan& plan, ConstBlock positions) {
    Device& owner = *halves_.wave;
    const TermSpec spec = term_spec(workload, plan);
    const auto term = half_ == Half::kNear ? halves_.near->make_near_term(spec, owner)
                                           : owner.make_wave_term(spec);

    Buffer<Vec3d> result(owner.memory());
    Request request;
    request.result = as_block(result, positions.particles, workload.duty.columns());
    if (workload.duty.force_columns > 0) request.forces = positions;  // any numbers will do
    if (workload.duty.noise_columns > 0) request.noise = NormalSource{0, RandomStream::kTuning};

    const StageTimes best = best_times(*term, positions, request);
    owner.synchronize();
    samples_.push_back({stage_loads(workload, plan, term->lanczos_steps()), best});
    return best.near_ms() + best.wave_ms();
  }

  Halves halves_;
  Half half_;
  Precision precision_;
  std::vector<StageSample> samples_;
  bool complete_ = true;
};

}  // namespace

StageTable fit_rates(std::span<const StageSample> samples) {
  using Vector = Eigen::Matrix<double, kLoadsPerStage, 1>;
  using Matrix = Eigen::Matrix<double, kLoadsPerStage, kLoadsPerStage>;
  StageTable rates{};
  for (int stage = 0; stage < kStageCount; ++stage) {
    // The normal equations for (loads / time) . rates = 1.
    Matrix gram = Matrix::Zero();
    Vector target = Vector::Zero();
    for (const auto& [loads, times] : samples) {
      if (times.ms[stage] <= 0) continue;
      const Vector row = Vector(loads[stage].data()) / times.ms[stage];
      gram += row * row.transpose();
      target += row;
    }
    // So few unknowns let every choice of the ones that are zero be tried.
    double best_gain = 0;
    for (unsigned used = 1; used < 1U << kLoadsPerStage; ++used) {
      Vector scale = Vector::Zero();
      for (int i = 0; i < kLoadsPerStage; ++i) {
        if ((used >> i & 1U) != 0 && gram(i, i) > 0) scale[i] = 1 / std::sqrt(gram(i, i));
      }
      const Matrix scaled =
          scale.asDiagonal() * gram * scale.asDiagonal() + 1e-10 * Matrix::Identity();
      const Vector solution = scale.cwiseProduct(scaled.ldlt().solve(scale.cwiseProduct(target)));
      if (solution.minCoeff() >= 0 && solution.dot(target) > best_gain) {
        best_gain = solution.dot(target);
        std::ranges::copy(solution, rates[stage].begin());
      }
    }
  }
  return rates;
}

StageTable RateBook::rates(Halves halves, Precision precision) {
  const std::scoped_lock lock(mutex_);
  const auto page = [&](Half half, const std::string& name) {
    const std::string key = page_name(name, precision);
    if (pages_.contains(key)) return pages_[key];
    Stopwatch watch;
    Calibrator calibrator(halves, half, precision);
    const StageTable measured = calibrator.run();
    spent_ms_ += watch.lap();
    if (calibrator.complete()) {
      pages_[key] = measured;
      keep(pages_);
    }
    return measured;
  };
  const std::string owner = halves.wave->name();
  StageTable rates = page(Half::kWave, "wave half on " + owner);
  const StageTable near = page(
      Half::kNear, "near half on " + halves.near->name() + (halves.split() ? " for " + owner : ""));
  std::copy_n(near.begin(), static_cast<int>(Stage::kBinning), rates.begin());
  return rates;
}

void RateBook::time_transforms(Device& device, Vec3i mesh, Precision precision) {
  const std::scoped_lock lock(mutex_);
  const std::string key = page_of_mesh(device.name(), mesh, precision);
  if (pages_.contains(key)) return;
  Stopwatch watch;
  const EwaldPlan plan{6, 8, mesh, 4, kFly, precision};
  const auto term = device.make_wave_term(TermSpec::of(Box::cube(mesh.x), 1, 1, plan, 1e-3));
  const Buffer<Vec3d> storage = device.upload<Vec3d>(std::vector<Vec3d>(2, {1, 2, 3}));
  const Block both{storage.data(), 1, 2};
  const StageTimes times =
      best_times(*term, both.slice(0), {both.slice(0), 1, std::nullopt, 1, both.slice(1)});
  pages_[key][kFftRow] = {times[Stage::kFft] / 2};
  keep(pages_);
  spent_ms_ += watch.lap();
}

StageTable RateBook::for_mesh(StageTable general, const std::string& device, Vec3i mesh,
                              Precision precision) const {
  const std::scoped_lock lock(mutex_);
  const auto page = pages_.find(page_of_mesh(device, mesh, precision));
  if (page != pages_.end()) general[kFftRow] = page->second[kFftRow];
  return general;
}

}  // namespace perrin
