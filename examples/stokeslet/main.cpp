// Sums the Stokeslet over random points, on each placement that this machine has, and checks the
// result against a direct sum.
#include <cmath>
#include <iostream>
#include <memory>
#include <perrin/sum.hpp>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "direct_sum.hpp"
#include "stokeslet.hpp"

namespace {

using Vectors = std::vector<perrin::Vector>;

constexpr int kPoints = 500;
constexpr double kEdge = 7;
constexpr double kTolerance = 1e-5;

template <class Distribution>
Vectors draw(Distribution distribution, std::mt19937& engine) {
  Vectors vectors(kPoints);
  for (auto& v : vectors) v = {distribution(engine), distribution(engine), distribution(engine)};
  return vectors;
}

/// In units of 1 / (6 pi eta d), for the mean spacing d: the measure of the tolerance.
double rms_error(const Vectors& found, const Vectors& exact) {
  double sum = 0;
  for (int i = 0; i < kPoints; ++i) {
    for (int c = 0; c < 3; ++c) sum += std::pow(found[i][c] - exact[i][c], 2);
  }
  return std::sqrt(sum / (3 * kPoints)) * 6 * std::numbers::pi * kEdge / std::cbrt(kPoints);
}

}  // namespace

int main() {
  std::mt19937 engine(1);
  const Vectors positions = draw(std::uniform_real_distribution(0.0, kEdge), engine);
  const Vectors forces = draw(std::normal_distribution(), engine);
  const perrin::Cell cube{{{kEdge, 0, 0}, {0, kEdge, 0}, {0, 0, kEdge}}};
  const Vectors exact = DirectSum::velocities(kEdge, positions, forces);

  bool accurate = true;
  for (const std::string placement : {"cpu", "hybrid", "gpu"}) {
    try {
      perrin::FlowSum sum(std::make_shared<Stokeslet>(1), cube, positions,
                          {.tolerance = kTolerance, .placement = placement});
      const double error = rms_error(sum.apply(forces), exact);
      std::cout << placement << ": error " << error << ", tolerance " << kTolerance << '\n';
      accurate = accurate && error <= kTolerance;
    } catch (const std::invalid_argument& refusal) {
      std::cout << placement << ": " << refusal.what() << '\n';
      accurate = accurate &&
                 std::string_view(refusal.what()).find("needs a GPU") != std::string_view::npos;
    }
  }
  return accurate ? 0 : 1;
}
