#pragma once

#include <stdexcept>
#include <vector>

namespace perrin {

/// A matrix that should have a square root has a negative Ritz value.
class NotPositive : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the recurrence has measured of one column. After m steps there are m + 1 norms.
struct LanczosSums {
  std::vector<double> norm;      ///< q_j . q_j
  std::vector<double> rayleigh;  ///< q_j . A q_j
};

/// Independent Lanczos recurrences for a few columns, which a device runs side by side.
class KrylovSpace {
 public:
  KrylovSpace() = default;
  KrylovSpace(const KrylovSpace&) = delete;
  KrylovSpace& operator=(const KrylovSpace&) = delete;
  virtual ~KrylovSpace() = default;

  /// Queues the step that makes q_{j+1}.
  virtual void extend(int j) = 0;
  /// Waits for the first `steps` steps and returns each column's sums.
  virtual std::vector<LanczosSums> sums(int steps) = 0;
};

inline constexpr int kMostLanczosSteps = 300;

/// Finds sqrt(A) q_0 as a combination of Lanczos vectors.
class LanczosRoot {
 public:
  /// `tolerance` bounds the error of the covariance, for unit normal q_0.
  explicit LanczosRoot(double tolerance) : tolerance_(tolerance) {}

  /// For each column, the weights of q_0, q_1, ... They depend on that column alone, whatever the
  /// others or earlier calls needed. Throws NotPositive.
  std::vector<std::vector<double>> solve(KrylovSpace& space);

  /// The products that the last call needed.
  [[nodiscard]] int steps() const { return steps_; }

 private:
  double tolerance_;
  int steps_ = 2;  ///< this many are queued before the first look, so that one wait is usual
};

/// The coefficients, from the constant up, of a polynomial in A that gives sqrt(A) z within a
/// quarter of `tolerance`, and its covariance within a third, for the one column of `space`. In a
/// large system it does so for any normal z, as all of them weigh the spectrum alike. Empty if the
/// degree would be too high to be stable. Throws NotPositive.
std::vector<double> root_polynomial(KrylovSpace& space, double tolerance);

}  // namespace perrin
