#pragma once

#include <cmath>
#include <span>

#include "app/analysis/estimate.hpp"

namespace perrin::validation {

/// A value with its standard error. The default is a measurement that could not be made.
struct Measurement {
  double value = NAN;
  double error = NAN;
  double freedom = HUGE_VAL;  ///< the error's degrees of freedom

  static Measurement exact(double value) { return {value, 0}; }
  static Measurement of(const Estimate& estimate);
};

Measurement operator*(double factor, Measurement measurement);
/// Of independent measurements, with Welch and Satterthwaite's degrees of freedom.
Measurement operator+(Measurement a, Measurement b);
Measurement operator-(Measurement a, Measurement b);
/// Likewise, to first order in the errors.
Measurement operator/(Measurement a, Measurement b);

inline constexpr int kBlocks = 32;

/// The mean, with an error from kBlocks blocks of consecutive samples. A block must be much longer
/// than the samples' memory.
Measurement mean_of(std::span<const double> samples);

struct Line {
  Measurement intercept, slope;
};

/// Least squares through independent measurements. The weights are equal: weights taken from the
/// estimated errors would make the fit's own error too small.
Line fit_line(std::span<const double> x, std::span<const Measurement> y);

/// The t that a Student variable exceeds in size with this probability.
double student_quantile(double probability, double freedom);

}  // namespace perrin::validation
