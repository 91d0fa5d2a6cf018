#include "app/config/number.hpp"

#include <charconv>
#include <cmath>
#include <string>

#include "app/config/words.hpp"

namespace perrin {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// Reads a number from the start of `text`, and leaves the rest there.
template <class T>
std::optional<T> take_number(std::string_view& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  std::string_view rest = without_plus(text);
  const auto value = take_number<double>(rest);
  if (!value || !std::isfinite(*value)) return std::nullopt;
  if (rest.empty()) return value;
  if (rest.front() != 'D' && rest.front() != 'd') return std::nullopt;
  std::string with_e(text);
  with_e[text.size() - rest.size()] = 'e';
  return parse_real(with_e);
}

std::optional<std::uint64_t> parse_whole(std::string_view text) {
  std::string_view rest = without_plus(text);
  if (const auto value = take_number<std::uint64_t>(rest); value && rest.empty()) return value;

  constexpr double kFirstInexact = 0x1p53;
  const auto real = parse_real(text);
  if (!real || *real < 0 || *real >= kFirstInexact || *real != std::floor(*real))
    return std::nullopt;
  return static_cast<std::uint64_t>(*real);
}

std::optional<Quantity> parse_quantity(std::string_view text) {
  std::string_view rest = without_plus(text);
  const auto value = take_number<double>(rest);
  const std::string_view unit = trimmed(rest);
  if (!value || !std::isfinite(*value) || unit.empty()) return std::nullopt;
  const auto first = static_cast<unsigned char>(unit.front());
  const bool is_letter =
      (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first >= 0x80;
  if (!is_letter) return std::nullopt;
  return Quantity{*value, unit};
}

}  // namespace perrin
