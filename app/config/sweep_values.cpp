#include "app/config/sweep_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/config/number.hpp"

namespace perrin::sweep {
namespace {

Quantity read_end(const Field& end) {
  constexpr std::string_view kExpected = "a number, with its unit if the run has units";
  const std::string_view text = trimmed(end.text(kExpected));
  if (const auto number = parse_real(text)) return {*number, {}};
  if (const auto quantity = parse_quantity(text)) return *quantity;
  end.fail_expecting(kExpected);
}

std::vector<double> by_steps(const Field& step, double from, double to) {
  const double size = std::copysign(read_end(step).value, to - from);
  const double steps = std::floor((to - from) / size + 1e-9);
  if (!(steps < kMostRuns))
    step.fail(fmt::format("gives more than {} values; raise it", kMostRuns));
  std::vector<double> numbers;
  for (int i = 0; i <= steps; ++i) numbers.push_back(from + i * size);
  return numbers;
}

std::vector<double> by_count(const Field& range, double from, double to) {
  const bool logarithmic = range["scale"].given() && range["scale"].one_of({"linear", "log"}) == 1;
  if (logarithmic && !(from / to > 0 && std::isfinite(from / to)))
    range["scale"].fail("a log range cannot reach or cross 0; change from or to");
  std::vector<double> numbers(range["count"].whole(2, kMostRuns));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(numbers.size() - 1);
    numbers[i] = logarithmic ? from * std::pow(to / from, share) : std::lerp(from, to, share);
  }
  return numbers;
}

std::vector<Node> read_range(const Field& range, const Origin& origin, std::size_t& spare_bytes) {
  range.allow_keys({"from", "to", "count", "step", "scale", "round"});
  const double from = read_end(range["from"]).value;
  const double to = read_end(range["to"]).value;
  if (!std::isfinite(to - from)) range.fail("is too wide to divide; list its values");
  std::string_view unit;
  for (const Field& end : {range["from"], range["to"], range["step"]}) {
    if (!end.given() || read_end(end).value == 0) continue;  // which needs no unit
    if (unit.empty()) unit = read_end(end).unit;
  }
  for (const Field& end : {range["from"], range["to"], range["step"]}) {
    if (end.given() && read_end(end).value != 0 && read_end(end).unit != unit)
      end.fail_expecting(fmt::format("a number in {}, like the rest of the range", unit));
  }
  const bool has_step = range["step"].given();
  if (has_step && (range["count"].given() || range["scale"].given()))
    range["step"].fail("goes with neither count nor scale; keep one or the other");
  const bool whole = range["round"].given() && range["round"].choice(kTruthChoices);

  const auto numbers = has_step ? by_steps(range["step"], from, to) : by_count(range, from, to);
  const std::size_t bytes = numbers.size() * (sizeof(Node) + unit.size());
  if (bytes > spare_bytes) range.fail("the ranges so far have too many values; split the sweep");
  spare_bytes -= bytes;

  std::vector<Node> values;
  for (double number : numbers) {
    if (whole) number = std::round(number);
    if (from * to <= 0 && std::abs(number) < 1e-12 * std::abs(to - from)) number = 0;
    // Twelve digits give 0.3 for 3 * 0.1.
    values.push_back({Node::Kind::kScalar,
                      {},
                      fmt::format("{:.12g}{}{}", number, unit.empty() ? "" : " ", unit),
                      {},
                      origin});
  }
  if (whole) values.erase(std::ranges::unique(values, {}, &Node::text).begin(), values.end());
  return values;
}

std::string shortest(const std::string& scalar) {
  const std::string_view text = trimmed(scalar);
  if (const auto whole = parse_whole(text)) return std::to_string(*whole);
  if (const auto real = parse_real(text)) return fmt::format("{}", *real);
  // Without the space it may be a name, such as 1.0a.xyz.
  if (const auto quantity = parse_quantity(text);
      quantity && text.find(' ') != std::string_view::npos)
    return fmt::format("{} {}", quantity->value, quantity->unit);
  return scalar;
}

}  // namespace

std::vector<Node> read_values(const Field& field, const Node& node, std::size_t& spare_bytes) {
  if (node.kind == Node::Kind::kList && !node.children.empty()) return node.children;
  if (node.find("start") != nullptr) field.fail("a range has from, to, and count or step");
  if (node.find("from") != nullptr || node.find("to") != nullptr)
    return read_range(field, node.origin, spare_bytes);
  if (node.kind == Node::Kind::kMap && !node.children.empty()) {
    field.fail(fmt::format("write the whole key with dots, as in {}.{}: [...]", node.name,
                           node.children[0].name));
  }
  field.fail_expecting("a list of values, or a range such as {from: 0.1, to: 0.4, count: 4}");
}

std::string text_of(const Node& value) {
  if (value.kind == Node::Kind::kScalar) return shortest(value.text);
  if (value.kind == Node::Kind::kNull) return "null";
  const bool is_list = value.kind == Node::Kind::kList;
  std::vector<std::string> parts;
  for (const Node& child : value.children)
    parts.push_back((is_list ? "" : child.name + ": ") + text_of(child));
  // The same value must give the same text, and so the same seed.
  if (!is_list) {
    std::ranges::sort(parts, {}, [](const std::string& part) {
      return std::pair(!part.starts_with("kind: "), std::string_view(part));
    });
  }
  return fmt::format("{}{}{}", is_list ? '[' : '{', fmt::join(parts, ", "), is_list ? ']' : '}');
}

}  // namespace perrin::sweep
