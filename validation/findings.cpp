#include "validation/findings.hpp"

#include <algorithm>
#include <utility>

namespace perrin::validation {

double Check::band() const {
  const Measurement gap = measured - expected;
  return student_quantile(kFalseAlarmsPerCheck, gap.freedom) * gap.error + allowance;
}

bool Check::passed() const { return std::abs(measured.value - expected.value) <= band(); }

void Series::add(double at, Measurement value) {
  x.push_back(at);
  y.push_back(value);
}

Series Series::curve(std::string label, int colour, double from, double to,
                     const std::function<double(double)>& function) {
  constexpr double kPieces = 60;
  Series series{std::move(label), Style::kLine, colour};
  for (int i = 0; i <= kPieces; ++i) {
    const double at = std::lerp(from, to, i / kPieces);
    series.add(at, Measurement::exact(function(at)));
  }
  return series;
}

void Findings::check(std::string name, Measurement measured, Measurement expected, double allowance,
                     std::string_view source) {
  checks.push_back({std::move(name), measured, expected,
                    std::min(allowance, kLargestAllowance * std::abs(expected.value)),
                    std::string(source)});
}

void Findings::check(std::string name, Measurement measured, double expected, double allowance,
                     std::string_view source) {
  check(std::move(name), measured, Measurement::exact(expected), allowance, source);
}

}  // namespace perrin::validation
