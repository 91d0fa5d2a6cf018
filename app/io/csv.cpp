#include "app/io/csv.hpp"

#include <iomanip>
#include <sstream>

#include "app/config/number.hpp"

namespace perrin {

std::string as_cell(std::string_view text) {
  const bool needs_mark = text.find_first_of("=+-@'\t\r") == 0 && !parse_real(text);
  std::string marked = (needs_mark ? "'" : "") + std::string(text);
  if (marked.find_first_of(",\"\r\n") == std::string::npos) return marked;
  std::ostringstream cell;
  cell << std::quoted(marked, '"', '"');
  return cell.str();
}

}  // namespace perrin
