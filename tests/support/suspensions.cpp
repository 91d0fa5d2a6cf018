#include "tests/support/suspensions.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <string_view>
#include <utility>

#include "app/start/packing.hpp"
#include "core/ewald/exact_sum.hpp"

namespace perrin {
namespace {

template <class Values>
std::size_t hash_of(const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// Every stand asks for the same ones, and they take longer than what they check, so they are kept.
Vectors exact_rows(const System& system, std::span<const Vec3d> forces,
                   std::span<const int> targets, double accuracy) {
  static std::map<std::array<std::size_t, 6>, Vectors> kept;
  std::vector<double> radii(system.positions.size());
  for (std::size_t i = 0; i < radii.size(); ++i) radii[i] = system.radius_of(i);
  const std::size_t box = system.box.is_open() ? 0 : hash_of(std::array{system.box.vectors()});
  Vectors& rows = kept[{box, hash_of(system.positions), hash_of(radii), hash_of(forces),
                        hash_of(targets), hash_of(std::array{accuracy})}];
  if (!rows.empty()) return rows;

  const Suspension spheres = suspension_of(system);
  rows = exact_sum(system.box, spheres.radius, spheres.interaction, system.positions, forces,
                   targets, accuracy);
  for (Vec3d& row : rows) row = 1 / spheres.radius * row;
  return rows;
}

}  // namespace

Box box_of(Shape shape, double volume) {
  const Box box = shape == Shape::kTilted   ? Box({{1, 0, 0}, {0.5, 0.9, 0}, {-0.3, 0.4, 1.2}})
                  : shape == Shape::kOblong ? Box::with_edges({1, 1.3, 4})
                                            : Box::cube(1);
  return box.scaled(std::cbrt(volume / box.volume()));
}

System unit_spheres(const Box& box, Vectors positions) {
  return {box, {{"sphere", 1}}, std::vector<int>(positions.size()), std::move(positions)};
}

System make_system(Structure structure, Shape shape, int particles) {
  return make_system(structure, shape, std::vector<double>(particles, 1));
}

System make_system(Structure structure, Shape shape, std::vector<double> radii) {
  double solid = 0;
  for (const double radius : radii) solid += 4 * std::numbers::pi / 3 * std::pow(radius, 3);
  // The volume fractions of the box, and of the part that the particles fill.
  constexpr std::array<std::pair<double, double>, 5> kFractions{
      {{0.001, 0.001}, {0.2, 0.2}, {0.55, 0.55}, {0.008, 0.5}, {0.4, 0.4}}};
  const auto [overall, local] = kFractions[static_cast<int>(structure)];
  const Box part = box_of(shape, solid / local);
  // A few spheres cannot be packed densely, so they are left to overlap.
  const bool packed = structure != Structure::kOverlapping && radii.size() >= 100;
  System system =
      unit_spheres(shape == Shape::kOpen ? Box::open() : box_of(shape, solid / overall),
                   packed ? pack_at_random(part, radii, 1) : scattered(part, radii.size(), 1));
  system.set_radii(std::move(radii));
  return system;
}

Suspension suspension_of(const System& system) {
  return Suspension::of_spheres(system.box, system.all_radii(), Fluid{}.viscosity);
}

std::vector<double> graded_radii(int count, double smallest, double largest) {
  std::vector<double> radii(count);
  for (int i = 0; i < count; ++i)
    radii[i] = smallest * std::pow(largest / smallest, i / (count - 1.0));
  return radii;
}

std::vector<double> with_giants(int count, int one_in, double radius) {
  std::vector<double> radii(count, 1);
  for (int i = 0; i < count; i += one_in) radii[i] = radius;
  return radii;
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

Vectors probing_sources(std::size_t particles, int components) {
  const std::size_t sampled = std::max(6000 / particles, 1UL);
  // Whitening needs a column for each unknown. With five more, even one charge fills over a batch.
  const std::size_t spanning = particles * components + 5;
  Vectors sources = normal_vectors(particles * std::min(sampled, spanning), 5);
  if (sampled < spanning) return sources;

  Eigen::Map<Eigen::MatrixXd> all(&sources[0].x, 3, std::ssize(sources));
  const auto columns = static_cast<Eigen::Index>(spanning);
  Eigen::MatrixXd white = all.topRows(components).reshaped(Eigen::AutoSize, columns);
  const Eigen::LLT<Eigen::MatrixXd> moment(white * white.transpose() / columns);
  moment.matrixL().solveInPlace(white);
  all.topRows(components) = white.reshaped(components, Eigen::AutoSize);
  return sources;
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
  return as_matrix(exact_rows(system, unit_forces(particles), all, 1e-12), particles);
}

std::vector<int> sample_of(std::size_t particles) {
  std::vector<int> targets;
  for (std::size_t i = 0; i < particles; i += 1 + particles / 500)
    targets.push_back(static_cast<int>(i));
  return targets;
}

double mobility_error(const System& system, std::span<const Vec3d> forces,
                      std::span<const Vec3d> velocities, double accuracy) {
  const std::size_t particles = system.positions.size();
  const std::vector<int> targets = sample_of(particles);
  const Vectors exact = exact_rows(system, forces, targets, accuracy);
  double misses = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const int target = targets[i % targets.size()];
    const Vec3d miss =
        system.radius_of(target) * (velocities[i / targets.size() * particles + target] - exact[i]);
    misses += dot(miss, miss) / static_cast<double>(exact.size());
  }
  double squares = 0;
  for (const Vec3d f : forces) squares += dot(f, f) / static_cast<double>(forces.size());
  return std::sqrt(misses / squares);
}

}  // namespace perrin
