#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "core/device/device.hpp"
#include "core/mobility/blueprint.hpp"
#include "core/mobility/mobility.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/suspensions.hpp"

namespace perrin {
namespace {

using Matrix = Eigen::MatrixXd;

/// The rms error that a random vector would show: the measure of the tolerance.
double distance(const Matrix& a, const Matrix& b) { return (a - b).norm() / std::sqrt(a.rows()); }

class Noise : public OnEveryStand {
 protected:
  Mobility sampler_of(const System& system, double tolerance, Sampler sampler, int columns = 16) {
    return {machine,          suspension_of(system),
            system.positions, {.tolerance = tolerance, .sampler = sampler},
            compute,          {0, columns, {}},
            notes.notifier()};
  }

  /// The noise for given normal numbers: four for each of `ids` particles and modes, by column.
  Matrix respond(Mobility& mobility, int particles, const Matrix& normals) {
    Device& owner = *halves_of(machine, compute.placement.value()).wave;
    Buffer<Quartet<double>> supplied(owner.staging(), normals.size() / 4);  // both devices read it
    std::copy_n(normals.data(), normals.size(), &supplied[0].a);
    const NormalSource source{.supplied = supplied.data(),
                              .supplied_per_column = static_cast<std::size_t>(normals.rows() / 4)};
    return as_matrix(mobility.noise(static_cast<int>(normals.cols()), source), particles);
  }

  /// B B^T, where B is built from unit inputs.
  Matrix covariance(Mobility& mobility, int particles, Sampler sampler, int draws_by_mode = 1) {
    const Vec3i mesh = mobility.report().block->plan.mesh;
    const int modes = sampler == Sampler::kSplit ? mesh.x * mesh.y * (mesh.z / 2 + 1) : 0;
    const int inputs = 4 * (particles + draws_by_mode * modes);
    Matrix sum = Matrix::Zero(Eigen::Index{3} * particles, Eigen::Index{3} * particles);
    for (int first = 0; first < inputs; first += 16) {
      const Matrix units =
          Matrix::Identity(inputs, inputs).middleCols(first, std::min(16, inputs - first));
      const Matrix columns = respond(mobility, particles, units);
      sum += columns * columns.transpose();
    }
    return sum;
  }

  void expect_mixture_squares(Shape shape, const std::vector<double>& radii, double tolerance) {
    const System system = make_system(Structure::kOverlapping, shape, radii);
    const auto particles = static_cast<int>(radii.size());
    // The tolerance is on each sphere's own scale.
    Eigen::VectorXd scale(3 * particles);
    for (int i = 0; i < scale.size(); ++i) scale[i] = std::sqrt(radii[i / 3]);
    for (const Sampler sampler : {Sampler::kSplit, Sampler::kLanczos}) {
      Mobility mobility = sampler_of(system, tolerance, sampler);
      const Matrix miss = covariance(mobility, particles, sampler, 2) - exact_mobility(system);
      EXPECT_LE((scale.asDiagonal() * miss * scale.asDiagonal()).norm() / std::sqrt(miss.rows()),
                tolerance)
          << particles << " particles, sampler " << static_cast<int>(sampler) << notes.text;
    }
  }

  /// Whitened columns must be independent and normal, with unit covariance.
  void expect_white(Sampler sampler, Shape shape, const std::vector<double>& radii) {
    constexpr int kBlock = 16;
    constexpr int kSamples = 400 * kBlock;
    const auto particles = static_cast<int>(radii.size());
    const System system = make_system(Structure::kOverlapping, shape, radii);
    const Eigen::LLT<Matrix> root(exact_mobility(system));
    const Matrix white = root.matrixL().solve(
        as_matrix(sampler_of(system, 1e-3, sampler).noise(kSamples, {.seed = 3}), particles));
    const auto size = white.rows();
    const Matrix excess = white * white.transpose() / kSamples - Matrix::Identity(size, size);
    EXPECT_LT(white.rowwise().mean().lpNorm<Eigen::Infinity>(), 4.5 / std::sqrt(kSamples));
    EXPECT_LT(excess.lpNorm<Eigen::Infinity>(), 6 / std::sqrt(kSamples));
    EXPECT_NEAR(excess.norm() / std::sqrt(size * (size + 1.0) / kSamples), 1, 0.1);
    EXPECT_NEAR(excess.trace() / size, 0, 4.5 * std::sqrt(2.0 / white.size()));
    EXPECT_NEAR(white.array().pow(4).mean(), 3, 4.5 * std::sqrt(96.0 / white.size()));

    // Every component of each column against every component of each of the next sixteen.
    for (int lag = 1; lag <= kBlock; ++lag) {
      const int pairs = kSamples - lag;
      const Matrix shared = white.leftCols(pairs) * white.rightCols(pairs).transpose() / pairs;
      EXPECT_NEAR(shared.norm() / size * std::sqrt(pairs), 1, 0.1) << lag;
      EXPECT_NEAR(shared.trace() * std::sqrt(1.0 * pairs / size), 0, 4.5) << lag;
    }
  }
};

TEST_P(Noise, TheSamplersMatrixSquaresToTheMobility) {
  // A long cutoff keeps the mesh, and so the number of inputs, small.
  compute.block_pins.mesh = Vec3i{10, 12, 14};
  for (const Sampler sampler : {Sampler::kSplit, Sampler::kLanczos}) {
    for (const auto& [structure, shape, particles, tolerance] :
         {std::tuple{Structure::kSuspension, Shape::kCubic, 1, 1e-3},
          {Structure::kOverlapping, Shape::kTilted, 30, 1e-2},
          {Structure::kOverlapping, Shape::kCubic, 20, 1e-3},
          {Structure::kSuspension, Shape::kOblong, 12, 1e-4},
          {Structure::kClustered, Shape::kTilted, 8, 1e-6},
          {Structure::kSuspension, Shape::kTilted, 3, 1e-8}}) {
      const System system = make_system(structure, shape, particles);
      Mobility mobility = sampler_of(system, tolerance, sampler);
      EXPECT_LE(distance(covariance(mobility, particles, sampler), exact_mobility(system)),
                tolerance)
          << particles << " particles, sampler " << static_cast<int>(sampler);
    }
  }
}

TEST_P(Noise, ItDoesSoForANarrowMixture) {
  compute.block_pins.mesh = Vec3i{10, 12, 14};
  expect_mixture_squares(Shape::kTilted, graded_radii(20, 0.5, 1), 1e-3);
}

TEST_P(Noise, ItDoesSoForAWideMixture) {
  // Each mode takes eight columns, and at order 8 racecheck is slow on each.
  compute.block_pins.mesh = Vec3i{8, 9, 10};
  expect_mixture_squares(Shape::kOblong, graded_radii(10, 0.1, 1), 1e-6);
}

TEST_P(Noise, ItDoesSoWithALargeSphere) {
  compute.block_pins.mesh = Vec3i{10, 12, 14};
  expect_mixture_squares(Shape::kCubic, with_giants(24, 24, 4), 1e-3);
}

TEST_P(Noise, ItDoesSoInOpenSpace) {
  expect_mixture_squares(Shape::kOpen, std::vector<double>(40, 1), 1e-3);
  expect_mixture_squares(Shape::kOpen, graded_radii(40, 0.1, 1), 1e-6);
}

TEST_P(Noise, SplitColumnsWhiten) {
  expect_white(Sampler::kSplit, Shape::kTilted, std::vector<double>(15, 1));
}

TEST_P(Noise, LanczosColumnsWhiten) {
  expect_white(Sampler::kLanczos, Shape::kTilted, std::vector<double>(15, 1));
}

TEST_P(Noise, ColumnsWhitenInAMixture) {
  expect_white(Sampler::kSplit, Shape::kOblong, graded_radii(15, 0.3, 3));
}

TEST_P(Noise, ColumnsWhitenWithALargeSphere) {
  expect_white(Sampler::kSplit, Shape::kTilted, with_giants(15, 15, 10));
}

TEST_P(Noise, ColumnsWhitenInOpenSpace) {
  expect_white(Sampler::kSplit, Shape::kOpen, graded_radii(15, 0.3, 3));
}

TEST_P(Noise, BlockLanczosGivesTheSymmetricRoot) {
  constexpr int kParticles = 150;
  const System system = make_system(Structure::kSuspension, Shape::kCubic, kParticles);
  const Matrix root = Eigen::SelfAdjointEigenSolver<Matrix>(exact_mobility(system)).operatorSqrt();
  // The sampler rounds its normal numbers to single precision.
  const Matrix z = as_matrix(normal_vectors(std::size_t{11} * kParticles, 1), kParticles)
                       .cast<float>()
                       .cast<double>();
  Matrix quartets = Matrix::Zero(Eigen::Index{4} * kParticles, z.cols());
  for (Eigen::Index i = 0; i < kParticles; ++i)
    quartets.middleRows(4 * i, 3) = z.middleRows(3 * i, 3);
  for (const double tolerance : {1e-2, 1e-4, 1e-7}) {
    Mobility mobility = sampler_of(system, tolerance, Sampler::kLanczos);
    EXPECT_LE((respond(mobility, kParticles, quartets) - root * z).norm() / z.norm(), tolerance);
  }
}

TEST_P(Noise, AColumnDependsOnItsSeedAndNumberAlone) {
  const System system = make_system(Structure::kSuspension, Shape::kCubic, 300);
  Mobility mobility = sampler_of(system, 1e-3, Sampler::kSplit);
  const std::uint64_t far = std::uint64_t{1} << 40U;
  const Matrix block = as_matrix(mobility.noise(16, {.seed = 9, .first_column = far}), 300);
  const auto alone = [&](std::uint64_t seed, std::uint64_t column) {
    return as_matrix(mobility.noise(1, {.seed = seed, .first_column = column}), 300);
  };
  EXPECT_LT(distance(alone(9, far + 5), block.col(5)), 1e-5);
  EXPECT_GT(distance(alone(9, 5), block.col(5)), 1);
  EXPECT_GT(distance(alone(9 + far, far + 5), block.col(5)), 1);
}

// A wide block of a large system takes its root from a polynomial, and one column from Lanczos.
TEST_P(Noise, ALargeSystemsBlockGivesWhatItsColumnsGiveAlone) {
  constexpr int kParticles = 33000;
  constexpr double kTolerance = 1e-3;
  for (const Structure structure : {Structure::kSuspension, Structure::kClustered}) {
    const System system = make_system(structure, Shape::kCubic, kParticles);
    Mobility mobility = sampler_of(system, kTolerance, Sampler::kSplit, 8);
    const Matrix block = as_matrix(mobility.noise(8, {.seed = 2}), kParticles);
    for (const std::uint64_t column : {0, 7}) {
      const Matrix alone =
          as_matrix(mobility.noise(1, {.seed = 2, .first_column = column}), kParticles);
      EXPECT_LT(distance(alone, block.col(column)), kTolerance / 4) << column;
    }
  }
}

TEST_P(Noise, ANearHalfThatIsNotPositiveIsNeverClamped) {
  constexpr int kParticles = 40;
  const Box box = Box::cube(9);
  const System system = unit_spheres(box, scattered(Box::cube(3), kParticles, 2));
  compute.block_pins.cutoff = 2.5;
  compute.block_pins.shape = 10;
  Mobility mobility = sampler_of(system, 1e-3, Sampler::kSplit);
  EXPECT_EQ(mobility.noise(16, {}).size(), 16 * kParticles);
  ASSERT_TRUE(mentions(notes.text, {"negative eigenvalue", "block Lanczos"}));
  EXPECT_LE(distance(covariance(mobility, kParticles, Sampler::kLanczos), exact_mobility(system)),
            1e-3);
}

PERRIN_ON_EVERY_STAND(Noise);

}  // namespace
}  // namespace perrin
