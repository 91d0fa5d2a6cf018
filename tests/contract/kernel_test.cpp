#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "core/ewald/exact_sum.hpp"
#include "core/kernels/coulomb.hpp"
#include "core/mobility/point_sum.hpp"
#include "examples/stokeslet/direct_sum.hpp"
#include "examples/stokeslet/stokeslet.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

/// The potential of a Gaussian cloud: a transform that is more than its pole, and a self term.
class SmearedCoulomb final : public ScalarKernel {
 public:
  static constexpr double kWidth = 2;

  [[nodiscard]] double fourier(double k_squared) const override {
    return 4 * std::numbers::pi * std::exp(-k_squared * kWidth * kWidth / 4) / k_squared;
  }
  [[nodiscard]] double self() const override { return 2 * std::numbers::inv_sqrtpi / kWidth; }
  [[nodiscard]] Potential at(double r) const override {
    const double value = std::erf(r / kWidth) / r;
    return {value, (self() * std::exp(-r * r / (kWidth * kWidth)) - value) / r};
  }
};

/// A point force in a porous medium, at unit viscosity.
class Brinkmanlet final : public FlowKernel {
 public:
  static constexpr double kScreening = 0.3;

  [[nodiscard]] double fourier(double k_squared) const override {
    return 1 / (k_squared + kScreening * kScreening);
  }
  [[nodiscard]] double screening() const override { return kScreening; }
  [[nodiscard]] Response at(double r) const override {
    const long double x = kScreening * r;
    const long double scale = 1 / (4 * std::numbers::pi * r * x * x);
    const long double rise = -std::expm1(-x) - x * std::exp(-x);
    return {static_cast<double>(scale * (x * x * std::exp(-x) - rise)),
            static_cast<double>(2 * scale * rise)};
  }
};

class Kernels : public OnEveryStand {
 protected:
  PointSum sum_of(const System& system, std::shared_ptr<const Kernel> kernel, const PointUse& use) {
    return {machine, system.box, std::move(kernel), system.positions,
            compute, use,        notes.notifier()};
  }

  /// With charges that the engine has never seen, and that do not add up to 0.
  EwaldPlan expect_accurate_potentials(const System& system,
                                       const std::shared_ptr<const Kernel>& kernel,
                                       double tolerance, int columns_at_once = 1) {
    const std::size_t count = system.positions.size();
    const Vectors sources = probing_sources(count, 1);
    std::vector<double> charges;
    for (const Vec3d source : sources) charges.push_back(source.x);
    PointSum sum = sum_of(system, kernel, {tolerance, columns_at_once});
    const auto [potentials, fields] = sum.potentials(charges);

    const Suspension points = Suspension::of_points(system.box, kernel, system.positions);
    const std::vector<int> targets = sample_of(count);
    const Vectors exact = exact_sum(system.box, points.radius, points.interaction, system.positions,
                                    sources, targets, tolerance / 50);
    const double scale = points.interaction.kernel->scale();
    double of_potentials = 0;
    double of_fields = 0;
    for (std::size_t i = 0; i < exact.size() / 2; ++i) {
      const std::size_t column = i / targets.size();
      const std::size_t found = column * count + targets[i % targets.size()];
      const Vec3d* known = &exact[i + column * targets.size()];
      of_fields += std::pow(norm(fields[found] - scale / points.radius * known[0]), 2);
      of_potentials += std::pow(potentials[found] - scale * known[targets.size()].x, 2);
    }
    const double spacing = kSpacingOfPoints * points.radius;
    const auto samples = static_cast<double>(exact.size()) / 2;
    const EwaldPlan plan = sum.report().product->plan;
    EXPECT_LE(std::sqrt(of_potentials / samples) * spacing, tolerance) << describe(plan);
    EXPECT_LE(std::sqrt(of_fields / samples) * spacing * spacing, tolerance) << describe(plan);
    return plan;
  }
};

TEST_P(Kernels, CoulombMeetsEveryToleranceInEveryBox) {
  int turn = 0;
  for (const int particles : {1, 2, 13, 700}) {
    for (const Shape shape : {Shape::kCubic, Shape::kOblong, Shape::kTilted, Shape::kOpen}) {
      const auto structure =
          shape == Shape::kCubic ? Structure::kClustered : Structure::kSuspension;
      const System system = make_system(structure, shape, particles);
      for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-6, 1e-8}) {
        SCOPED_TRACE(fmt::format("{} particles, shape {}, tolerance {}", particles,
                                 static_cast<int>(shape), tolerance));
        compute.product_pins = {};
        if (++turn % 2 == 0 && shape != Shape::kOpen) {
          compute.product_pins.interpolation = Interpolation::kStored;
        }
        expect_accurate_potentials(system, std::make_shared<Coulomb>(), tolerance,
                                   turn % 3 == 0 ? 5 : 1);
      }
    }
  }
}

TEST_P(Kernels, ScreenedCoulombUsesTheMeshOnlyWhenItsRangeIsLong) {
  const System system = make_system(Structure::kSuspension, Shape::kTilted, 700);
  for (const double length : {0.05, 0.4, 2.0, 30.0, 1e4}) {
    for (const double tolerance : {1e-3, 1e-6}) {
      SCOPED_TRACE(fmt::format("length {}, tolerance {}", length, tolerance));
      const auto kernel = std::make_shared<Coulomb>(1 / length);
      const bool has_mesh = expect_accurate_potentials(system, kernel, tolerance).has_mesh();
      if (length != 2) {  // where either may be faster
        EXPECT_EQ(has_mesh, length > 2);
      }
    }
  }
  expect_accurate_potentials(make_system(Structure::kSuspension, Shape::kOpen, 300),
                             std::make_shared<Coulomb>(0.3), 1e-4);
}

TEST_P(Kernels, AKernelMayHaveAShapeAndASelfTerm) {
  const System system = make_system(Structure::kOverlapping, Shape::kOblong, 300);
  for (const double tolerance : {1e-3, 1e-6}) {
    expect_accurate_potentials(system, std::make_shared<SmearedCoulomb>(), tolerance);
  }

  // Its transform falls so fast that the plain sum over modes is exact.
  constexpr double kSide = 6;
  const auto kernel = std::make_shared<SmearedCoulomb>();
  double expected = 0;
  for (int i = 0; i < 17 * 17 * 17; ++i) {
    const Vec3d k =
        2 * std::numbers::pi / kSide * Vec3i{i / 289 - 8, i / 17 % 17 - 8, i % 17 - 8}.as<double>();
    if (dot(k, k) > 0) expected += kernel->fourier(dot(k, k)) / std::pow(kSide, 3);
  }
  const System alone = unit_spheres(Box::cube(kSide), {{1, 2, 3}});
  EXPECT_NEAR(sum_of(alone, kernel, {1e-6}).potentials(std::vector{1.0}).potentials[0], expected,
              1e-6 / kSide);
}

TEST_P(Kernels, TheStokesletMatchesItsDirectSum) {
  constexpr int kPoints = 200;
  const System system = make_system(Structure::kOverlapping, Shape::kCubic, kPoints);
  const Vectors forces = normal_vectors(kPoints, 1);
  const auto arrays = [](const Vectors& vectors) {
    DirectSum::Vectors converted;
    for (const Vec3d v : vectors) converted.push_back({v.x, v.y, v.z});
    return converted;
  };
  const double edge = system.box.lengths().x;
  const auto direct = DirectSum::velocities(edge, arrays(system.positions), arrays(forces));
  const Eigen::Map<const Eigen::VectorXd> exact(direct[0].data(), Eigen::Index{3} * kPoints);
  const double unit = std::cbrt(kPoints) / (6 * std::numbers::pi * edge);
  for (const double tolerance : {1e-2, 1e-4, 1e-7}) {
    const Vectors found = sum_of(system, std::make_shared<Stokeslet>(4), {tolerance}).flow(forces);
    EXPECT_LE((4 * as_matrix(found, kPoints) - exact).norm() / as_matrix(forces, kPoints).norm(),
              tolerance * unit);
  }
}

TEST_P(Kernels, AScreenedFlowFarFromItsImagesIsThatOfOpenSpace) {
  const Box box = Box::cube(100);
  System system = unit_spheres(box, scattered(box, 4000, 1));
  system.positions[1] = system.positions[0] + Vec3d{3, 0, 0};
  Vectors forces(system.positions.size());
  forces[0] = {1, 1, 0};
  const auto kernel = std::make_shared<Brinkmanlet>();
  const Vec3d u = sum_of(system, kernel, {1e-6}).flow(forces)[1];
  const double mean_flow = 2.0 / 3 * kernel->fourier(0) / box.volume();
  EXPECT_NEAR(u.x, kernel->at(3).along - mean_flow, mean_flow / 50);
  EXPECT_NEAR(u.y, kernel->at(3).across - mean_flow, mean_flow / 50);
}

PERRIN_ON_EVERY_STAND(Kernels);

}  // namespace
}  // namespace perrin
