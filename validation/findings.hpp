#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/statistics.hpp"

namespace perrin::validation {

/// The chance that a correct program fails one statistical check. With at most kMostChecks of them,
/// a suite fails by chance on under 1% of seeds, however the checks are correlated.
inline constexpr double kFalseAlarmsPerCheck = 1e-4;
inline constexpr std::size_t kMostChecks = 80;
/// No allowance for bias is more than this share of the expected value.
inline constexpr double kLargestAllowance = 0.02;

struct Check {
  std::string name;
  Measurement measured;
  Measurement expected;
  double allowance = 0;  ///< for bias, in the units of the values
  std::string source;

  /// How far the two values may differ: Student's quantile of their joint error, and the allowance.
  [[nodiscard]] double band() const;
  [[nodiscard]] bool passed() const;
};

/// A measurement that has no known answer, and so no verdict.
struct Observed {
  std::string name;
  Measurement measured;
};

struct Series {
  enum class Style { kPoints, kReference, kLine };

  std::string label;
  Style style = Style::kPoints;
  int colour = 0;  ///< shared by series that belong together
  std::vector<double> x = {};
  std::vector<Measurement> y = {};

  void add(double at, Measurement value);
  static Series curve(std::string label, int colour, double from, double to,
                      const std::function<double(double)>& function);
};

struct Figure {
  std::string name, title, x_label, y_label;
  std::vector<Series> series = {};
  bool log_x = false;
};

/// What one case found.
struct Findings {
  std::vector<Check> checks;
  std::vector<Observed> observations;
  std::vector<Figure> figures;

  /// Cuts the allowance down to kLargestAllowance.
  void check(std::string name, Measurement measured, Measurement expected, double allowance,
             std::string_view source);
  void check(std::string name, Measurement measured, double expected, double allowance,
             std::string_view source);
};

}  // namespace perrin::validation
