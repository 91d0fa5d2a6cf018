#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perrin {

using Words = std::vector<std::string_view>;

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Without spaces, tabs and carriage returns at either end.
std::string_view trimmed(std::string_view text);

/// Keeps empty parts.
Words split(std::string_view text, char separator);

bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> closest_word(std::string_view word, const Words& candidates);

/// Names go on into JSON and HDF5, which take only UTF-8.
bool is_printable_utf8(const std::string& text);

/// "a, b or c" for a message, cut short if there are many.
std::string listed(const Words& words, std::string_view conjunction);

/// With backslash escapes for what is not printable UTF-8.
std::string escaped(std::string_view text);

/// The text as it is, or escaped if it is not printable UTF-8.
std::string printable(const std::string& text);

/// The user's text for a message: in quotes, cut short, and with unseen characters made visible.
std::string in_quotes(std::string_view text);

/// "did you mean 'b'?" if a candidate is close, or else "use a, b or c".
std::string suggestion(std::string_view word, const Words& candidates);

}  // namespace perrin
