#pragma once

#include <memory>
#include <span>
#include <vector>

namespace perrin {

/// The radii of a mixture, in a unit that all but a few large ones stay within.
class Sizes {
 public:
  explicit Sizes(std::span<const double> radii);

  /// In the user's.
  [[nodiscard]] double unit() const { return unit_; }
  /// In input order.
  [[nodiscard]] const std::shared_ptr<const std::vector<double>>& radii() const { return radii_; }
  [[nodiscard]] double largest() const { return sorted_.back(); }

  /// Above this radius a sphere is large for a plan.
  static double largest_small(double cutoff, double shape);

  struct Census {
    double mean_square;  ///< of all radii, with the large ones taken as the largest small
    double large;        ///< their number
    double sum, sum_of_squares, sum_of_cubes;  ///< of their radii
  };
  [[nodiscard]] Census census(double cutoff, double shape) const;

 private:
  struct Sums {
    double first, second, third;
  };

  double unit_;
  std::shared_ptr<const std::vector<double>> radii_;
  std::vector<double> sorted_;  ///< each distinct radius
  std::vector<double> count_below_;
  std::vector<Sums> sums_below_;  ///< of the powers of the radii before each, and then of all
};

}  // namespace perrin
