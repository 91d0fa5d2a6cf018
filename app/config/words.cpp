#include "app/config/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cwchar>
#include <locale>

namespace perrin {
namespace {

/// Unlike std::tolower, the same in every locale.
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Counts insertions, deletions, changes and swaps of neighbours. Letter case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  const auto same = [&](std::size_t i, std::size_t j) {
    return lower(a[i - 1]) == lower(b[j - 1]);
  };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

Words split(std::string_view text, char separator) {
  Words parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

std::optional<std::string_view> closest_word(std::string_view word, const Words& candidates) {
  constexpr std::size_t kLongestWord = 64;  // bounds the table in edit_distance
  std::optional<std::string_view> best;
  std::size_t best_distance = kLongestWord;
  for (const std::string_view candidate : candidates) {
    const std::size_t length = std::max(word.size(), candidate.size());
    if (length > kLongestWord) continue;
    const std::size_t distance = edit_distance(word, candidate);
    const bool abbreviates = word.size() >= 3 && candidate.starts_with(word);
    if ((3 * distance <= length || abbreviates) && distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

bool is_printable_utf8(const std::string& text) {
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  const int valid =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic())
          .length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size());
  return static_cast<std::size_t>(valid) == bytes.size() &&
         std::ranges::none_of(bytes, [](char8_t c) { return c < ' '; });
}

std::string listed(const Words& words, std::string_view conjunction) {
  constexpr std::size_t kMostListed = 20;
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i == kMostListed) return fmt::format("{} {} {} more", text, conjunction, words.size() - i);
    if (i > 0) text += i + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction);
    text += words[i];
  }
  return text;
}

std::string escaped(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

std::string printable(const std::string& text) {
  return is_printable_utf8(text) ? text : escaped(text);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongestShown = 60;
  return fmt::format("'{}{}'", escaped(text.substr(0, kLongestShown)),
                     text.size() > kLongestShown ? "..." : "");
}

std::string suggestion(std::string_view word, const Words& candidates) {
  const auto closest = closest_word(word, candidates);
  return closest ? "did you mean " + in_quotes(*closest) + "?" : "use " + listed(candidates, "or");
}

}  // namespace perrin
