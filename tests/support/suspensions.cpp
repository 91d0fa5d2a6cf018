#include "tests/support/suspensions.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

#include "app/start/packing.hpp"
#include "core/ewald/exact_sum.hpp"

namespace perrin {

Box box_of(Shape shape, double volume) {
  const Box box = shape == Shape::kCubic    ? Box::cube(1)
                  : shape == Shape::kOblong ? Box::with_edges({1, 1.3, 4})
                                            : Box({{1, 0, 0}, {0.5, 0.9, 0}, {-0.3, 0.4, 1.2}});
  return box.scaled(std::cbrt(volume / box.volume()));
}

System unit_spheres(const Box& box, Vectors positions) {
  return {box, {{"sphere", 1}}, std::vector<int>(positions.size()), std::move(positions)};
}

System make_system(Structure structure, Shape shape, int particles) {
  const auto box_at = [&](double fraction) {
    return box_of(shape, particles * 4 * std::numbers::pi / 3 / fraction);
  };
  // A few spheres cannot be packed densely, so they are left to overlap.
  const auto filled = [&](const Box& box) {
    if (particles < 100) return scattered(box, particles, 1);
    return pack_at_random(box, std::vector<double>(particles, 1), 1);
  };
  switch (structure) {
    case Structure::kDilute:
      return unit_spheres(box_at(0.001), filled(box_at(0.001)));
    case Structure::kSuspension:
      return unit_spheres(box_at(0.2), filled(box_at(0.2)));
    case Structure::kDense:
      return unit_spheres(box_at(0.55), filled(box_at(0.55)));
    case Structure::kClustered:
      return unit_spheres(box_at(0.008), filled(box_at(0.5)));
    default:
      return unit_spheres(box_at(0.4), scattered(box_at(0.4), particles, 1));
  }
}

Vectors scattered(const Box& box, std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> uniform(-0.5, 0.5);
  Vectors points(count);
  for (Vec3d& p : points) p = box.cartesian({uniform(engine), uniform(engine), uniform(engine)});
  return points;
}

Vectors normal_vectors(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  Vectors vectors(count);
  for (Vec3d& v : vectors) v = {normal(engine), normal(engine), normal(engine)};
  return vectors;
}

Vectors unit_forces(int particles) {
  Vectors forces(std::size_t{3} * particles * particles);
  for (int column = 0; column < 3 * particles; ++column) {
    forces[column * particles + column / 3][column % 3] = 1;
  }
  return forces;
}

Eigen::MatrixXd as_matrix(std::span<const Vec3d> columns, int particles) {
  return Eigen::Map<const Eigen::MatrixXd>(&columns[0].x, Eigen::Index{3} * particles,
                                           std::ssize(columns) / particles);
}

Eigen::MatrixXd exact_mobility(const System& system) {
  const auto particles = static_cast<int>(system.positions.size());
  std::vector<int> all(particles);
  std::iota(all.begin(), all.end(), 0);
  return as_matrix(exact_velocities(system.box, 1, system.positions, unit_forces(particles), all),
                   particles);
}

double mobility_error(const System& system, std::span<const Vec3d> forces,
                      std::span<const Vec3d> velocities, double accuracy) {
  const std::size_t particles = system.positions.size();
  std::vector<int> targets;
  for (std::size_t i = 0; i < particles; i += 1 + particles / 500)
    targets.push_back(static_cast<int>(i));
  const Vectors exact =
      exact_velocities(system.box, 1, system.positions, forces, targets, accuracy);
  double misses = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const Vec3d miss =
        velocities[i / targets.size() * particles + targets[i % targets.size()]] - exact[i];
    misses += dot(miss, miss) / static_cast<double>(exact.size());
  }
  double squares = 0;
  for (const Vec3d f : forces) squares += dot(f, f) / static_cast<double>(forces.size());
  return std::sqrt(misses / squares);
}

}  // namespace perrin
