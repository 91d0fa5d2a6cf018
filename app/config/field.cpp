#include "app/config/field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/config/number.hpp"

namespace perrin {
namespace {

using Kind = Node::Kind;

bool contains(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::string unknown_key_remedy(std::string_view name, const Words& known) {
  if (name.find(':') != std::string_view::npos) return "put a space after the colon";
  if (name.find('=') != std::string_view::npos) return "write key: value";
  // Between braces, `0,001` is the value 0 and then the key 001.
  if (parse_real(name)) return "write numbers with a decimal point and no commas";
  if (const std::size_t dot = name.find('.');
      dot != std::string_view::npos && contains(known, name.substr(0, dot))) {
    return fmt::format("dotted keys are for --set; here write {}: {{{}: ...}}", name.substr(0, dot),
                       name.substr(dot + 1));
  }
  return suggestion(name, known);
}

}  // namespace

bool Field::is_word(std::string_view word) const {
  return given() && node_->kind == Kind::kScalar && equal_ignoring_case(trimmed(node_->text), word);
}

Field Field::child(const Node* node, std::string_view name) const {
  return {node, node != nullptr ? node->origin : *origin_,
          key_.empty() ? std::string(name) : fmt::format("{}.{}", key_, name), kT_};
}

Field Field::operator[](std::string_view name) const {
  return child(given() ? node_->find(name) : nullptr, name);
}

const std::vector<Node>& Field::map_children(std::string_view expected) const {
  static const std::vector<Node> kNone;
  if (!given() || node_->kind == Kind::kBlank) return kNone;
  if (node_->kind != Kind::kMap) fail_expecting(expected);
  return node_->children;
}

void Field::allow_keys(const Words& known) const {
  for (const Node& node :
       map_children(fmt::format("'key: value' pairs, with the keys {}", listed(known, "or")))) {
    if (contains(known, node.name)) continue;
    child(&node, node.name)
        .fail(fmt::format("unknown key {}; {}", in_quotes(node.name),
                          unknown_key_remedy(node.name, known)));
  }
}

std::vector<Field> Field::entries() const {
  std::vector<Field> result;
  for (const Node& node : map_children("each one a name, as in 'name: {...}', without a dash")) {
    if (node.name.empty() || !is_printable_utf8(node.name)) {
      fail_at(
          node.origin, key_,
          fmt::format("{} cannot be a name; use printable characters, and save the file as UTF-8",
                      in_quotes(node.name)));
    }
    if (node.kind != Kind::kNull) result.push_back(child(&node, node.name));
  }
  return result;
}

std::vector<Field> Field::items() const {
  if (!is_list()) return {*this};
  std::vector<Field> result;
  for (const Node& node : node_->children) {
    result.push_back({&node, node.origin, fmt::format("{}[{}]", key_, result.size()), kT_});
  }
  return result;
}

std::array<Field, 3> Field::triple(std::string_view expected) const {
  const std::vector<Field> all = items();
  if (all.size() != 3) fail_expecting(expected);
  return {all[0], all[1], all[2]};
}

const std::string& Field::text(std::string_view expected) const {
  if (!given() || node_->kind != Kind::kScalar || node_->text.empty() ||
      node_->text.find('\0') != std::string::npos) {
    fail_expecting(expected);
  }
  return node_->text;
}

double Field::real(std::string_view expected) const {
  const std::string_view written = trimmed(text(expected));
  if (const auto value = parse_real(written)) return *value;
  fail_expecting(parse_quantity(written) ? fmt::format("{}, without a unit", expected)
                                         : std::string(expected));
}

Field Field::with_kT(std::optional<double> kT) const { return {node_, *origin_, key_, kT}; }

double Field::converted(double value, std::string_view unit, const Dimension& dimension) const {
  if (!kT_) {
    fail(
        fmt::format("found {}, but this run has no physical units; give a bare number. In a "
                    "configuration file, fluid.temperature turns units on",
                    in_quotes(node_->text)));
  }
  std::optional<double> found;
  try {
    found = convert(value, std::string(unit), dimension, *kT_);
  } catch (const InputError& error) {
    fail(fmt::format("{}; give {}, such as {}", error.what(), dimension.name, dimension.example));
  }
  if (!found || !std::isfinite(*found))
    fail_expecting(fmt::format("{}, such as {}", dimension.name, dimension.example));
  return *found;
}

double Field::quantity(const Dimension& dimension, std::string_view expected) const {
  const std::string wanted =
      kT_ ? fmt::format("{} with its unit, such as {}", dimension.name, dimension.example)
          : std::string(expected);
  const std::string_view written = trimmed(text(wanted));
  const auto bare = parse_real(written);
  if (bare && (!kT_ || *bare == 0)) return *bare;
  const auto found = bare ? std::nullopt : parse_quantity(written);
  if (!found) fail_expecting(wanted);
  return converted(found->value, found->unit, dimension);
}

double Field::unit(const Dimension& dimension) const {
  const std::string wanted =
      fmt::format("the unit of {} in that file, such as {}", dimension.name, dimension.unit);
  const std::string_view written = trimmed(text(wanted));
  if (!kT_) fail("this run has no physical units; remove this key, or give fluid.temperature");
  return parse_quantity(written) ? positive(dimension) : converted(1, written, dimension);
}

double Field::positive(const Dimension& dimension) const {
  constexpr std::string_view kExpected = "a number above 0";
  const double value = quantity(dimension, kExpected);
  if (value <= 0) fail_expecting(kExpected);
  return value;
}

double Field::positive() const {
  constexpr std::string_view kExpected = "a number above 0";
  const double value = real(kExpected);
  if (value <= 0) fail_expecting(kExpected);
  return value;
}

double Field::non_negative(const Dimension& dimension) const {
  constexpr std::string_view kExpected = "a number of 0 or more";
  const double value = quantity(dimension, kExpected);
  if (value < 0) fail_expecting(kExpected);
  return value;
}

std::uint64_t Field::whole(std::uint64_t least, std::uint64_t most) const {
  const std::string expected = fmt::format("a whole number from {} to {}", least, most);
  const auto value = parse_whole(trimmed(text(expected)));
  if (!value || *value < least || *value > most) fail_expecting(expected);
  return *value;
}

std::array<Field, 3> Field::per_axis() const {
  if (is_list()) return triple("one number, or three as [x, y, z]");
  return {*this, *this, *this};
}

std::filesystem::path Field::file(const std::filesystem::path& directory,
                                  std::string_view expected) const {
  const std::filesystem::path path = directory / text(expected);
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::canonical(path, error);
  if (error) {
    fail(fmt::format(
        "cannot open {} ({}); give a path that is absolute, or relative to the configuration file",
        path.string(), error.message()));
  }
  if (!std::filesystem::is_regular_file(resolved)) fail_expecting(expected);
  return resolved;
}

Vec3d Field::vector(const Dimension& dimension) const {
  const auto [x, y, z] = triple("three numbers, as [x, y, z]");
  return {x.quantity(dimension), y.quantity(dimension), z.quantity(dimension)};
}

Vec3d Field::direction() const {
  const auto [x, y, z] = triple("three numbers, as [x, y, z]");
  return {x.real("a number"), y.real("a number"), z.real("a number")};
}

std::size_t Field::one_of(const Words& words) const {
  const std::string& written = text(listed(words, "or"));
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_word(words[i])) return i;
  }
  fail(fmt::format("unknown choice {}; {}", in_quotes(written), suggestion(written, words)));
}

void Field::fail(std::string_view problem) const { fail_at(*origin_, key_, problem); }

void Field::fail_expecting(std::string_view expected) const {
  std::string found = "missing";
  if (given()) {
    if (node_->kind == Kind::kBlank) found = "has no value";
    if (node_->kind == Kind::kScalar) found = "found " + in_quotes(node_->text);
    if (node_->kind == Kind::kList)
      found = fmt::format("found a list of {}", node_->children.size());
    if (node_->kind == Kind::kMap) found = "found 'key: value' pairs";
  }
  fail(fmt::format("{}; give {}", found, expected));
}

}  // namespace perrin
