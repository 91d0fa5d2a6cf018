#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <perrin/sum.hpp>
#include <vector>

/// Hasimoto's Ewald sum of Stokeslets in a cube, at unit viscosity, to about nine digits.
class DirectSum {
 public:
  using Vectors = std::vector<perrin::Vector>;

  static Vectors velocities(double edge, const Vectors& positions, const Vectors& forces) {
    const DirectSum sum(edge, positions, forces);
    Vectors u(positions.size());
    for (std::size_t i = 0; i < u.size(); ++i) u[i] = sum.from_neighbours(i);
    for (int x = -kModes; x <= kModes; ++x) {
      for (int y = -kModes; y <= kModes; ++y) {
        for (int z = -kModes; z <= kModes; ++z) {
          const double step = 2 * kPi / edge;
          if (x != 0 || y != 0 || z != 0) sum.add_mode({step * x, step * y, step * z}, u);
        }
      }
    }
    return u;
  }

 private:
  static constexpr double kPi = std::numbers::pi;
  static constexpr int kModes = 16;

  DirectSum(double edge, const Vectors& positions, const Vectors& forces)
      : edge_(edge), xi_(10 / edge), positions_(positions), forces_(forces) {}

  static double dot(const perrin::Vector& a, const perrin::Vector& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  /// Only the nearest image is within reach.
  [[nodiscard]] perrin::Vector from_neighbours(std::size_t i) const {
    perrin::Vector u{};
    for (std::size_t j = 0; j < positions_.size(); ++j) {
      perrin::Vector d;
      for (int c = 0; c < 3; ++c) d[c] = std::remainder(positions_[i][c] - positions_[j][c], edge_);
      const double r = std::sqrt(dot(d, d));
      const double bell = 2 * xi_ / std::sqrt(kPi) * std::exp(-xi_ * xi_ * r * r);
      const double tail = i == j ? -bell : std::erfc(xi_ * r) / r;
      const double along = i == j ? 0 : (tail + bell) * dot(d, forces_[j]) / (r * r);
      for (int c = 0; c < 3; ++c)
        u[c] += ((tail - bell) * forces_[j][c] + along * d[c]) / (8 * kPi);
    }
    return u;
  }

  void add_mode(const perrin::Vector& k, Vectors& u) const {
    const double k2 = dot(k, k);
    const double s = k2 / (4 * xi_ * xi_);
    const double green = (1 + s) * std::exp(-s) / (k2 * std::pow(edge_, 3));
    std::vector<std::complex<double>> phases;
    std::array<std::complex<double>, 3> flow{};
    for (std::size_t j = 0; j < u.size(); ++j) {
      phases.push_back(std::polar(1.0, dot(k, positions_[j])));
      const double along = dot(k, forces_[j]) / k2;
      for (int c = 0; c < 3; ++c) flow[c] += green * (forces_[j][c] - along * k[c]) * phases[j];
    }
    for (std::size_t i = 0; i < u.size(); ++i) {
      for (int c = 0; c < 3; ++c) u[i][c] += (flow[c] * std::conj(phases[i])).real();
    }
  }

  double edge_;
  double xi_;
  const Vectors& positions_;
  const Vectors& forces_;
};
