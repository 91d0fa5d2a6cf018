#include <gtest/gtest.h>

#include <Eigen/Eigenvalues>
#include <array>
#include <cmath>

#include "core/krylov/lanczos.hpp"
#include "core/krylov/lanczos_update.hpp"
#include "core/krylov/tridiagonal_root.hpp"
#include "core/math/spline.hpp"

namespace perrin {
namespace {

/// The cardinal B-spline on [0, order], from truncated powers.
double cardinal_spline(int order, double x) {
  double sum = 0;
  double binomial = 1;
  for (int k = 0; k < x; ++k) {
    sum += binomial * std::pow(x - k, order - 1);
    binomial *= -(order - k) / (k + 1.0);
  }
  return sum / std::tgamma(order);
}

TEST(Spline, WeightsAreTheCardinalSpline) {
  for (const int order : {4, 6, 8}) {
    for (const double t : {0.0, 0.137, 0.5, 0.999}) {
      std::array<double, kWidestStencil> weights{};
      with_order(order, [&](auto p) { spline_weights<double, p()>(t, weights.data()); });
      for (int k = 0; k < order; ++k) {
        EXPECT_NEAR(weights[k], cardinal_spline(order, t + order - 1 - k), 1e-12) << order;
      }
    }
  }
}

TEST(TridiagonalRoot, MatchesADenseEigensolver) {
  for (const int n : {1, 2, 3, 15, 120}) {
    const Eigen::VectorXd diagonal = 2.5 + Eigen::ArrayXd::Random(n).round() / 2;  // with repeats
    Eigen::VectorXd off_diagonal = Eigen::VectorXd::Random(n - 1);
    if (n > 10) off_diagonal.segment(5, 2) << 0, 1e-14;
    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> dense;
    dense.computeFromTridiagonal(diagonal, off_diagonal);

    std::vector<double> scratch(TridiagonalRoot::scratch_size(n));
    const TridiagonalRoot root(n, diagonal.data(), off_diagonal.data(), scratch.data());
    Eigen::VectorXd column(n);
    root.first_column(column.data());
    EXPECT_NEAR(root.least_eigenvalue(), dense.eigenvalues()[0], 1e-13) << n;
    EXPECT_LT((column - dense.operatorSqrt().col(0)).norm(), 1e-13) << n;
  }
}

/// One column, and a diagonal matrix: its root is known, and Lanczos cannot tell it from another.
class DiagonalSpace final : public KrylovSpace {
 public:
  DiagonalSpace(Eigen::ArrayXd eigenvalues, const Eigen::ArrayXd& start)
      : eigenvalues_(std::move(eigenvalues)), basis_{start}, sums_{{start.square().sum()}, {}} {}

  void extend(int j) override {
    const Eigen::ArrayXd product = eigenvalues_ * basis_[j];
    sums_.rayleigh.push_back((product * basis_[j]).sum());
    const auto update =
        LanczosUpdate::of(sums_.norm[j], sums_.rayleigh[j], j > 0 ? sums_.norm[j - 1] : 0);
    basis_.emplace_back(update.product * product + update.current * basis_[j] +
                        update.previous * basis_[std::max(0, j - 1)]);
    sums_.norm.push_back(basis_.back().square().sum());
  }

  std::vector<LanczosSums> sums(int /*steps*/) override { return {sums_}; }

  Eigen::ArrayXd root_by(LanczosRoot& root) {
    const std::vector<double> weights = root.solve(*this).front();
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(eigenvalues_.size());
    for (std::size_t j = 0; j < weights.size(); ++j) sum += weights[j] * basis_[j];
    return sum;
  }

 private:
  Eigen::ArrayXd eigenvalues_;
  std::vector<Eigen::ArrayXd> basis_;
  LanczosSums sums_;
};

constexpr int kSize = 500;

TEST(Lanczos, TheCovarianceIsWithinTheToleranceForAnySpread) {
  for (const double condition : {1.5, 5.0, 30.0, 300.0}) {
    const Eigen::ArrayXd eigenvalues =
        2 * Eigen::ArrayXd::LinSpaced(kSize, -std::log(condition), 0).exp();
    int steps_before = 0;
    for (const double tolerance : {1e-2, 1e-4, 1e-8}) {
      LanczosRoot root(tolerance);
      const Eigen::ArrayXd found =
          DiagonalSpace(eigenvalues, Eigen::ArrayXd::Ones(kSize)).root_by(root);
      EXPECT_LE(std::sqrt((found.square() - eigenvalues).square().mean()), tolerance) << condition;
      EXPECT_GT(root.steps(), steps_before);
      steps_before = root.steps();
    }
  }
}

TEST(Lanczos, AResultDoesNotDependOnTheCallBefore) {
  const Eigen::ArrayXd ones = Eigen::ArrayXd::Ones(kSize);
  const Eigen::ArrayXd easy = Eigen::ArrayXd::LinSpaced(kSize, 0.5, 1);
  LanczosRoot root(1e-3);
  const Eigen::ArrayXd first = DiagonalSpace(easy, ones).root_by(root);
  DiagonalSpace(Eigen::ArrayXd::LinSpaced(kSize, 0.01, 9), ones).root_by(root);
  EXPECT_TRUE((DiagonalSpace(easy, ones).root_by(root) == first).all());
}

TEST(Lanczos, AnEigenvectorAndZeroAreExact) {
  LanczosRoot root(1e-8);
  EXPECT_EQ(DiagonalSpace(Eigen::Array2d(4, 9), Eigen::Array2d(0, 2)).root_by(root)[1], 6);
  EXPECT_EQ(DiagonalSpace(Eigen::Array2d(4, 9), Eigen::Array2d(0, 0)).root_by(root)[1], 0);
}

TEST(Lanczos, ANegativeEigenvalueIsReported) {
  LanczosRoot root(1e-3);
  DiagonalSpace space(Eigen::ArrayXd::LinSpaced(kSize, -0.05, 1), Eigen::ArrayXd::Ones(kSize));
  EXPECT_THROW(space.root_by(root), NotPositive);
}

}  // namespace
}  // namespace perrin
