#include "validation/report.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "app/cli/progress.hpp"
#include "app/config/choices.hpp"
#include "app/formats.hpp"

namespace perrin::validation {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kRow = "  {:<50} {:>9} {:>9} {:>8} {:>8}  {:<7}  {}\n";

std::string_view suite_name(const SuiteSettings& settings) {
  return settings.effort.full ? "full" : "quick";
}

std::string placement_names(const SuiteReport& suite) {
  std::vector<std::string_view> names;
  for (const Placement placement : suite.placements) {
    names.push_back(choice_name(kPlacementChoices, placement));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string digits(double number) { return fmt::format("{:.5f}", number); }

std::string row_of(const Check& check) {
  return fmt::format(kRow, check.name, digits(check.measured.value), digits(check.expected.value),
                     digits((check.measured - check.expected).error), digits(check.band()),
                     check.passed() ? "pass" : "FAIL", check.source);
}

std::string row_of(const Observed& seen) {
  return fmt::format(kRow, seen.name, digits(seen.measured.value), "-", digits(seen.measured.error),
                     "-", "-", "-");
}

Json describe(const Observed& seen) {
  return {{"name", seen.name}, {"measured", seen.measured.value}, {"error", seen.measured.error}};
}

Json describe(const Check& check) {
  return {{"name", check.name},
          {"measured", check.measured.value},
          {"error", check.measured.error},
          {"expected", check.expected.value},
          {"expected_error", check.expected.error},
          {"allowance", check.allowance},
          {"band", check.band()},
          {"source", check.source},
          {"passed", check.passed()}};
}

Json describe(const Series& series) {
  constexpr std::array kStyles{"points", "reference", "line"};
  std::vector<double> values;
  std::vector<double> errors;
  for (const Measurement& y : series.y) {
    values.push_back(y.value);
    if (series.style != Series::Style::kLine) errors.push_back(y.error);
  }
  return {{"label", series.label},
          {"style", kStyles.at(static_cast<std::size_t>(series.style))},
          {"colour", series.colour},
          {"x", series.x},
          {"y", values},
          {"error", errors}};
}

Json describe(const Figure& figure);
Json describe(const CaseReport& report);

template <class Item>
Json describe_each(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json describe(const Figure& figure) {
  return {{"name", figure.name},
          {"title", figure.title},
          {"x_label", figure.x_label},
          {"y_label", figure.y_label},
          {"x_scale", figure.log_x ? "log" : "linear"},
          {"series", describe_each(figure.series)}};
}

Json describe(const CaseReport& report) {
  return {{"name", report.subject->name},
          {"title", report.subject->title},
          {"description", report.subject->description},
          {"passed", report.passed()},
          {"failure", report.failure ? Json(*report.failure) : Json()},
          {"run_seconds", report.run_seconds},
          {"checks", describe_each(report.findings.checks)},
          {"observations", describe_each(report.findings.observations)},
          {"figures", describe_each(report.findings.figures)}};
}

}  // namespace

std::string to_text(const SuiteReport& suite, const SuiteSettings& settings) {
  std::string text;
  std::vector<std::string_view> failed;
  for (const CaseReport& report : suite.cases) {
    if (!report.passed()) failed.push_back(report.subject->name);
    text += fmt::format("{}: {}\n", report.subject->name, report.subject->title);
    text += report.failure ? fmt::format("  FAIL: {}\n", *report.failure)
                           : fmt::format(kRow, "", "measured", "expected", "error", "band",
                                         "verdict", "source");
    for (const Check& check : report.findings.checks) text += row_of(check);
    for (const Observed& seen : report.findings.observations) text += row_of(seen);
    text += '\n';
  }
  const std::string verdict = failed.empty() ? fmt::format("All {} checks passed", suite.checks())
                                             : fmt::format("FAILED: {}", fmt::join(failed, ", "));
  return text + fmt::format("{} ({} suite, placement {}, run.seed={}, {})\n", verdict,
                            suite_name(settings), placement_names(suite), settings.seed,
                            format_duration(suite.seconds));
}

std::string to_json(const SuiteReport& suite, const SuiteSettings& settings,
                    const std::string& hardware) {
  const Json json{{"format_version", kValidationFormat},
                  {"version", version()},
                  {"suite", suite_name(settings)},
                  {"seed", settings.seed},
                  {"overrides", settings.overrides},
                  {"hardware", hardware},
                  {"placement", placement_names(suite)},
                  {"seconds", suite.seconds},
                  {"passed", suite.passed()},
                  {"false_alarm_rate", kFalseAlarmsPerCheck * static_cast<double>(suite.checks())},
                  {"cases", describe_each(suite.cases)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace perrin::validation
