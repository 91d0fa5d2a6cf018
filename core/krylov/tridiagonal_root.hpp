#pragma once

#include <cmath>
#include <cstddef>

#include "core/math/portable.hpp"

namespace perrin {

/// The square root of a small symmetric tridiagonal matrix T, by implicit QR steps with Wilkinson's
/// shift. A GPU takes it in the middle of a step, so it allocates nothing.
class TridiagonalRoot {
 public:
  static PERRIN_PORTABLE constexpr std::ptrdiff_t scratch_size(std::ptrdiff_t n) {
    return n * (n + 2);
  }

  PERRIN_PORTABLE TridiagonalRoot(std::ptrdiff_t n, const double* diagonal,
                                  const double* off_diagonal, double* scratch)
      : n_(n), values_(scratch), couplings_(scratch + n), vectors_(scratch + 2 * n) {
    for (std::ptrdiff_t i = 0; i < n; ++i) {
      values_[i] = diagonal[i];
      couplings_[i] = i + 1 < n ? off_diagonal[i] : 0;
      for (std::ptrdiff_t j = 0; j < n; ++j) vectors_[i * n + j] = i == j ? 1 : 0;
    }
    for (std::ptrdiff_t last = n - 1, sweeps = 0; last > 0 && sweeps < 30 * n;) {
      std::ptrdiff_t first = last;
      while (first > 0 && !is_split_after(first - 1)) --first;
      if (first == last) {
        --last;
      } else {
        sweep(first, last);
        ++sweeps;
      }
    }
  }

  [[nodiscard]] PERRIN_PORTABLE double least_eigenvalue() const {
    double least = values_[0];
    for (std::ptrdiff_t k = 1; k < n_; ++k) least = std::fmin(least, values_[k]);
    return least;
  }

  /// sqrt(T) e_1, with negative eigenvalues taken as zero.
  PERRIN_PORTABLE void first_column(double* column) const {
    for (std::ptrdiff_t i = 0; i < n_; ++i) column[i] = 0;
    for (std::ptrdiff_t k = 0; k < n_; ++k) {
      const double* vector = vectors_ + k * n_;
      const double weight = std::sqrt(std::fmax(values_[k], 0.0)) * vector[0];
      for (std::ptrdiff_t i = 0; i < n_; ++i) column[i] += weight * vector[i];
    }
  }

 private:
  [[nodiscard]] PERRIN_PORTABLE bool is_split_after(std::ptrdiff_t i) const {
    return std::fabs(couplings_[i]) <= 1e-15 * (std::fabs(values_[i]) + std::fabs(values_[i + 1]));
  }

  PERRIN_PORTABLE void sweep(std::ptrdiff_t first, std::ptrdiff_t last) {
    const double half_gap = (values_[last - 1] - values_[last]) / 2;
    const double square = couplings_[last - 1] * couplings_[last - 1];
    const double shift =
        values_[last] -
        square / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + square), half_gap));
    double kept = values_[first] - shift;
    double bulge = couplings_[first];
    for (std::ptrdiff_t k = first; k < last; ++k) {
      const double length = std::sqrt(kept * kept + bulge * bulge);
      const double inverse = 1 / length;
      if (k > first) couplings_[k - 1] = length;
      const double c = kept * inverse;
      const double s = bulge * inverse;
      rotate(k, c, s);
      if (k + 1 == last) break;
      kept = couplings_[k];
      bulge = s * couplings_[k + 1];
      couplings_[k + 1] *= c;
    }
  }

  PERRIN_PORTABLE void rotate(std::ptrdiff_t k, double c, double s) {
    const double upper = values_[k];
    const double lower = values_[k + 1];
    const double between = couplings_[k];
    values_[k] = c * c * upper + 2 * c * s * between + s * s * lower;
    values_[k + 1] = s * s * upper - 2 * c * s * between + c * c * lower;
    couplings_[k] = c * s * (lower - upper) + (c * c - s * s) * between;
    double* u = vectors_ + k * n_;
    double* v = u + n_;
    for (std::ptrdiff_t i = 0; i < n_; ++i) {
      const double before = u[i];
      u[i] = c * before + s * v[i];
      v[i] = c * v[i] - s * before;
    }
  }

  std::ptrdiff_t n_;
  double* values_;
  double* couplings_;
  double* vectors_;  ///< one in each row
};

}  // namespace perrin
