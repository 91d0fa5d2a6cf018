#pragma once

#include <string>
#include <string_view>

namespace perrin {

/// Text that a spreadsheet would take for a formula gets an apostrophe before it.
std::string as_cell(std::string_view text);

}  // namespace perrin
