#include "app/config/potential_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/config/number.hpp"
#include "app/config/origin.hpp"
#include "app/config/words.hpp"

namespace perrin {
namespace {

/// Without a spreadsheet's quotes, or its empty cells at the end.
Words cells_of(std::string_view line) {
  char separator = ' ';
  for (const char stronger : {',', '\t', ';'}) {
    if (line.find(stronger) != std::string_view::npos) separator = stronger;
  }
  Words cells = split(line, separator);
  if (separator == ' ') std::erase(cells, "");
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
    const double slope = chord(0) + (chord(1) - chord(0)) *
                                        (2 * knots[n].r - three[0].r - three[1].r) /
                                        (three[2].r - three[0].r);
    // Hyman's limit keeps each cubic between its two rows, so a steep one digs no well.
    const double left = chord(n + 1 == knots.size() ? 1 : 0);
    const double right = chord(n == 0 ? 0 : 1);
    knots[n].slope = std::clamp(slope, 3 * std::min(0.0, std::max(left, right)),
                                3 * std::max(0.0, std::min(left, right)));
  }
}

}  // namespace

std::vector<Knot> read_potential_table(std::istream& stream, const std::string& source) {
  Origin origin{source};
  if (!stream) fail_at(origin, "", "cannot be opened; give a file that you may read");
  std::vector<Knot> knots;
  bool may_be_heading = true;
  for (std::string text; std::getline(stream, text);) {
    // Excel for the Mac can end its lines in a bare carriage return.
    for (std::string_view line : split(trimmed(text), '\r')) {
      ++origin.line;
      if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
      line = trimmed(line.substr(0, line.find('#')));
      const Words cells = cells_of(line);
      if (cells.empty()) continue;
      if (std::exchange(may_be_heading, false)) {
        if (line == "0,1")
          fail_at(
              origin, "",
              "this may be a heading or a row; write r,U for the one, or 0.0,1.0 for the other");
        if (std::ranges::none_of(cells, [](auto cell) { return parse_real(cell).has_value(); }) &&
            cells[0].find_first_of("0123456789") != 0)
          continue;
      }
      const auto r = parse_real(cells[0]);
      const auto energy = parse_real(cells.back());
      if (cells.size() != 2 || !r || !energy) {
        fail_at(
            origin, "",
            fmt::format("expected a distance and an energy in UTF-8, with decimal points, as in "
                        "2.5,-0.1; found {}",
                        in_quotes(line)));
      }
      if (*r < 0 || (!knots.empty() && *r <= knots.back().r)) {
        fail_at(origin, "", "the distances must be 0 or more, and rise from row to row");
      }
      knots.push_back({*r, *energy, 0});
    }
  }
  if (knots.size() < 3)
    fail_at({origin.source}, "", "a table needs at least three rows of numbers");
  set_slopes(knots);
  for (const Knot& knot : knots) {
    if (!std::isfinite(knot.slope)) {
      fail_at({origin.source}, "",
              fmt::format("the force at r = {} overflows; lower the energies there", knot.r));
    }
  }
  return knots;
}

}  // namespace perrin
