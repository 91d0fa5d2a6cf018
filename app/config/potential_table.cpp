#include "app/config/potential_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "app/config/number.hpp"
#include "app/config/origin.hpp"
#include "app/config/words.hpp"

namespace perrin {
namespace {

/// Without a spreadsheet's quotes, or its empty cells at the end.
Words cells_of(std::string_view line) {
  const std::size_t separator = std::min(line.find(';'), line.find('\t'));
  Words cells = split(line, separator != std::string_view::npos ? line[separator] : ',');
  for (std::string_view& cell : cells) {
    cell = trimmed(cell);
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
      cell = trimmed(cell.substr(1, cell.size() - 2));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

void set_slopes(std::vector<Knot>& knots) {
  for (std::size_t n = 0; n < knots.size(); ++n) {
    const Knot* three = &knots[std::clamp<std::size_t>(n, 1, knots.size() - 2) - 1];
    const auto chord = [&](int i) {
      return (three[i + 1].energy - three[i].energy) / (three[i + 1].r - three[i].r);
    };
    knots[n].slope = chord(0) + (chord(1) - chord(0)) * (2 * knots[n].r - three[0].r - three[1].r) /
                                    (three[2].r - three[0].r);
  }
}

}  // namespace

std::vector<Knot> read_potential_table(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  Origin origin{file.string()};
  if (!stream) fail_at(origin, "", "cannot be opened; give a file that you may read");
  std::vector<Knot> knots;
  bool has_heading = false;
  for (std::string text; std::getline(stream, text);) {
    ++origin.line;
    std::string_view line = text;
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    const Words cells = cells_of(trimmed(line));
    if (cells.empty() || cells[0].starts_with('#')) continue;
    const auto r = parse_real(cells[0]);
    const auto energy = parse_real(cells.back());
    const bool has_digits = cells[0].find_first_of("0123456789") == 0;
    if (cells.size() == 2 && !r && !energy && !has_digits && knots.empty() &&
        !std::exchange(has_heading, true))
      continue;
    if (cells.size() != 2 || !r || !energy) {
      fail_at(
          origin, "",
          fmt::format(
              "expected a distance and an energy, with decimal points, as in 2.5,-0.1; found {}",
              in_quotes(trimmed(line))));
    }
    if (*r < 0 || (!knots.empty() && *r <= knots.back().r)) {
      fail_at(origin, "", "the distances must be 0 or more, and rise from row to row");
    }
    knots.push_back({*r, *energy, 0});
  }
  if (knots.size() < 3)
    fail_at({origin.source}, "", "a table needs at least three rows of numbers");
  set_slopes(knots);
  return knots;
}

}  // namespace perrin
