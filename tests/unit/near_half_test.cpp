#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>

#include "core/device/device.hpp"
#include "core/kernels/rpy_pair.hpp"
#include "cpu/device.hpp"
#include "tests/support/suspensions.hpp"

// The CPU's near half by itself.
namespace perrin {
namespace {

constexpr double kShape = 7;

class NearHalf {
 public:
  NearHalf(const System& system, double cutoff, Precision precision, double tolerance = 1e-3)
      : particles_(static_cast<int>(system.positions.size())) {
    const EwaldPlan plan{cutoff, kShape, {8, 8, 8}, 4, Interpolation::kOnTheFly, precision};
    term_ =
        device_->make_near_term(TermSpec::of(system.box, 1, particles_, plan, tolerance), *device_);
    term_->set_positions({system.positions.data(), particles_, 1});
  }

  Vectors times(const Vectors& columns) {
    Request request;
    request.forces = {columns.data(), particles_, static_cast<int>(columns.size()) / particles_};
    return answer(request, columns.size());
  }

  Vectors root_times(const Vectors& columns) {
    std::vector<Quartet<double>> normals;
    for (const Vec3d z : columns) normals.push_back({z.x, z.y, z.z, 0});
    Request request;
    request.noise = {.supplied = normals.data(),
                     .supplied_per_column = static_cast<std::size_t>(particles_)};
    return answer(request, columns.size());
  }

  [[nodiscard]] int products() const { return term_->lanczos_steps(); }

 private:
  Vectors answer(Request request, std::size_t size) {
    Vectors result(size);
    request.result = {result.data(), particles_, static_cast<int>(size) / particles_};
    term_->start(request);
    term_->wait();
    return result;
  }

  int particles_;
  std::shared_ptr<Device> device_ = cpu::make_device();
  std::unique_ptr<EwaldTerm> term_;
};

double rms_difference(const Vectors& a, const Vectors& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += dot(a[i] - b[i], a[i] - b[i]);
  return std::sqrt(sum / (3.0 * static_cast<double>(a.size())));
}

Vectors sum_over_all_images(const System& system, double cutoff, const Vectors& forces) {
  const auto pair = RpyPair<double>::fit(cutoff, kShape);
  const Vec3d widths = system.box.widths();
  Vec3i reach{};
  for (int axis = 0; axis < 3; ++axis)
    reach[axis] = static_cast<int>(std::lround(cutoff / widths[axis]));
  Vectors velocities(forces.size());
  for (std::size_t i = 0; i < forces.size(); ++i) {
    for (std::size_t j = 0; j < forces.size(); ++j) {
      Vec3d nearest = system.box.fractional(system.positions[j] - system.positions[i]);
      nearest -= {std::round(nearest.x), std::round(nearest.y), std::round(nearest.z)};
      for (int a = -reach.x; a <= reach.x; ++a) {
        for (int b = -reach.y; b <= reach.y; ++b) {
          for (int c = -reach.z; c <= reach.z; ++c) {
            const Vec3d way = system.box.cartesian(nearest + Vec3i{a, b, c}.as<double>());
            const double r_squared = dot(way, way);
            if (r_squared < cutoff * cutoff) velocities[i] += pair(r_squared).times(way, forces[j]);
          }
        }
      }
    }
  }
  return velocities;
}

TEST(NearHalf, FindsEveryPairWithEveryInstructionSet) {
  const auto gas = [](const Box& box, int count) {
    return unit_spheres(box, scattered(box, count, 1));
  };
  for (const System& system :
       {make_system(Structure::kOverlapping, Shape::kTilted, 1500),
        make_system(Structure::kClustered, Shape::kOblong, 700), gas(Box::cube(2.2), 3),
        gas(Box::with_edges({60, 50, 2.1}), 300), gas(Box::with_edges({2.3, 4, 3000}), 1000)}) {
    const Vectors forces = normal_vectors(system.positions.size(), 2);
    for (const double cutoff : {2.6, 5.7}) {
      const Vectors expected = sum_over_all_images(system, cutoff, forces);
      for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        SCOPED_TRACE(testing::Message() << hwy::TargetName(target) << ", cutoff " << cutoff << ", "
                                        << system.positions.size() << " particles");
        EXPECT_LT(
            rms_difference(NearHalf(system, cutoff, Precision::kSingle).times(forces), expected),
            3e-6);
        EXPECT_LT(
            rms_difference(NearHalf(system, cutoff, Precision::kDouble).times(forces), expected),
            1e-11);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

TEST(NearHalf, ALargeBlocksRootSquaresToItWithinHalfTheTolerance) {
  constexpr std::size_t kParticles = 5000;
  const Vectors normals = normal_vectors(11 * kParticles, 3);
  for (const Structure structure : {Structure::kDilute, Structure::kSuspension, Structure::kDense,
                                    Structure::kClustered, Structure::kOverlapping}) {
    const System system = make_system(structure, Shape::kTilted, kParticles);
    for (const double cutoff : {2.6, 4.5}) {
      for (const double tolerance : {1e-2, 1e-3, 1e-5, 1e-8}) {
        const Precision precision = tolerance < 1e-5 ? Precision::kDouble : Precision::kSingle;
        NearHalf half(system, cutoff, precision, tolerance);
        EXPECT_LT(rms_difference(half.root_times(half.root_times(normals)), half.times(normals)),
                  tolerance / 2)
            << static_cast<int>(structure) << ", cutoff " << cutoff << ", tolerance " << tolerance;
      }
    }
  }
}

TEST(NearHalf, ALargeBlockTakesFewerProductsThanOneColumn) {
  constexpr std::size_t kParticles = 5000;
  const System system = make_system(Structure::kSuspension, Shape::kCubic, kParticles);
  NearHalf half(system, 2.5, Precision::kSingle);
  half.root_times(normal_vectors(kParticles, 1));
  EXPECT_EQ(half.products(), 2);
  half.root_times(normal_vectors(16 * kParticles, 1));
  EXPECT_EQ(half.products(), 1);
}

}  // namespace
}  // namespace perrin
