#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "perrin/sum.hpp"

namespace perrin {
namespace {

class InverseDistance final : public ScalarKernel {
 public:
  explicit InverseDistance(double slip = 1) : slip_(slip) {}

  [[nodiscard]] double fourier(double k_squared) const override {
    return slip_ * 4 * std::numbers::pi / k_squared;
  }
  [[nodiscard]] Potential at(double r) const override { return {1 / r, -1 / (r * r)}; }

 private:
  double slip_;
};

constexpr Cell kUnitCube{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
const std::vector<Vector> kCaesiumChloride{{0, 0, 0}, {0.5, 0.5, 0.5}};

ScalarSum sum_with(double slip, const Cell& cell, const std::vector<Vector>& positions,
                   const SumOptions& options) {
  return {std::make_shared<InverseDistance>(slip), cell, positions, options};
}

TEST(PublicSum, TakesColumnsAndFollowsThePoints) {
  ScalarSum sum = sum_with(1, kUnitCube, kCaesiumChloride, {.tolerance = 1e-7, .placement = "cpu"});
  EXPECT_EQ(sum.placement(), "cpu");
  EXPECT_LE(sum.error(), 1e-7);
  const auto [potentials, fields] = sum.apply(std::vector{1.0, -1.0, 3.0, 0.0});
  EXPECT_NEAR(potentials[1], 2.0353615095, 3e-7);
  EXPECT_NEAR(potentials[2], 3 * -2.8372974794806, 1e-6);  // in its background
  EXPECT_EQ(fields.size(), 4);

  sum.set_positions(std::vector<Vector>{{0, 0, 0}, {0.1, 0, 0}});
  EXPECT_NEAR(sum.apply(std::vector{1.0, 0.0}).fields[1][0], 100 - 0.4 * std::numbers::pi / 3,
              0.02);
}

TEST(PublicSum, RefusesBadArgumentsByName) {
  const auto refuses = [](const char* word) {
    return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(word));
  };
  const SumOptions cpu{.placement = "cpu"};
  const std::vector<Vector>& ions = kCaesiumChloride;
  EXPECT_THAT([&] { sum_with(1.01, kUnitCube, ions, cpu); }, refuses("fourier()"));
  EXPECT_THAT([&] { sum_with(NAN, kUnitCube, ions, cpu); }, refuses("finite"));
  EXPECT_THAT([&] { sum_with(1, {}, ions, cpu); }, refuses("volume"));
  EXPECT_THAT([&] { sum_with(1, kUnitCube, {}, cpu); }, refuses("no points"));
  EXPECT_THAT([&] { sum_with(1, kUnitCube, {{0, NAN, 0}}, cpu); }, refuses("positions"));
  const std::vector<Vector> blown_up{{0, 0, 0}, {0, 1e40, 0}};
  EXPECT_THAT([&] { sum_with(1, kUnitCube, blown_up, cpu); }, refuses("1e+40 boxes"));
  EXPECT_THAT([&] { sum_with(1, kUnitCube, ions, {.tolerance = 0.1}); }, refuses("tolerance"));
  EXPECT_THAT([&] { sum_with(1, kUnitCube, ions, {.placement = "tpu"}); }, refuses("'tpu'"));
  EXPECT_THAT([&] { sum_with(1, kUnitCube, ions, {.columns = 0}); }, refuses("columns"));
  ScalarSum sum = sum_with(1, kUnitCube, ions, cpu);
  EXPECT_THAT([&] { return sum.apply(std::vector{1.0}); }, refuses("whole columns"));
  EXPECT_THAT([&] { return sum.apply(std::vector{1.0, HUGE_VAL}); }, refuses("finite"));
  EXPECT_THAT([&] { sum.set_positions(std::span(ions).first(1)); }, refuses("position"));
  EXPECT_THAT([&] { sum.set_positions(blown_up); }, refuses("1e+40 boxes"));
}

}  // namespace
}  // namespace perrin
