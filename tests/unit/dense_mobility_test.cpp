#include "core/mobility/dense_mobility.hpp"

#include "core/device/device.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

class DenseMobilityTest : public testing::Test {
 protected:
  DenseMobility make(const Box& box, double radius, const Vectors& positions, double tolerance) {
    return {machine_.host->memory(), {box, radius}, positions, tolerance};
  }

 private:
  Machine machine_ = synthetic_machine();
};

/// The matrix of `add(column, sum)`.
template <class Add>
Eigen::MatrixXd matrix_of(int particles, Add add) {
  const Vectors units = unit_forces(particles);
  Vectors columns(units.size());
  for (std::size_t first = 0; first < units.size(); first += particles) {
    add(std::span(units).subspan(first, particles), std::span(columns).subspan(first, particles));
  }
  return as_matrix(columns, particles);
}

void expect_matrix(DenseMobility& mobility, const System& system, double tolerance) {
  const auto count = static_cast<int>(system.positions.size());
  const Eigen::MatrixXd exact = exact_mobility(system);
  const Eigen::MatrixXd product =
      matrix_of(count, [&](auto in, auto sum) { mobility.add_product(in, 2, sum); });
  const Eigen::MatrixXd root =
      matrix_of(count, [&](auto in, auto sum) { mobility.add_root_product(in, 3, sum); });
  EXPECT_LT((product / 2 - exact).lpNorm<Eigen::Infinity>(), tolerance / 10 / count);
  EXPECT_LT((root * root.transpose() / 9 - exact).lpNorm<Eigen::Infinity>(), tolerance);
}

TEST_F(DenseMobilityTest, TheMatrixAndItsRootMatchTheExactSum) {
  for (const Shape shape : {Shape::kCubic, Shape::kOblong, Shape::kTilted}) {
    for (const Structure structure : {Structure::kDilute, Structure::kOverlapping}) {
      for (const auto& [count, tolerance] : {std::pair{1, 1e-2}, {12, 1e-3}, {33, 1e-8}}) {
        const System system = make_system(structure, shape, count);
        DenseMobility mobility = make(system.box, 1, system.positions, tolerance);
        expect_matrix(mobility, system, tolerance);
        EXPECT_GT(mobility.error(), 0);
        EXPECT_LT(mobility.error(), tolerance / 10);
      }
    }
  }
}

TEST_F(DenseMobilityTest, FollowsNewPositionsInAnyUnitAndImage) {
  const Box box = Box::with_edges({3, 40, 9});
  const System system = unit_spheres(box, scattered(box, 6, 1));
  DenseMobility mobility = make(box.scaled(2.5), 2.5, scattered(box, 6, 2), 1e-6);
  Vectors ignored(6);
  mobility.add_root_product(normal_vectors(6, 1), 1, ignored);
  Vectors scaled;
  for (const Vec3d x : system.positions) scaled.push_back(2.5 * x);
  scaled[0] += 2.5 * box.cartesian({1e4, -7, 0});
  mobility.set_positions(scaled);
  expect_matrix(mobility, system, 1e-6);
}

TEST_F(DenseMobilityTest, SpheresAtOnePointStillHaveARoot) {
  const System system = unit_spheres(Box::cube(10), Vectors(5, {1, 2, 3}));
  DenseMobility mobility = make(system.box, 1, system.positions, 1e-6);
  expect_matrix(mobility, system, 1e-6);
}

TEST_F(DenseMobilityTest, ALargeSystemIsRefusedWithTheRemedy) {
  EXPECT_TRUE(mentions(refusal([&] { make(Box::cube(99), 1, Vectors(1001), 1e-3); }),
                       {"up to 1000 particles", "1001", "use split"}));
}

}  // namespace
}  // namespace perrin
