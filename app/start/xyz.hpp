#pragma once

#include <cstdint>
#include <istream>
#include <string>

#include "app/start/start_frame.hpp"

namespace perrin {

/// Reads one frame of plain or extended XYZ from a stream that can seek. `frame` is from 0, and a
/// negative one counts from the end. Throws an InputError that names `source` and the line, or a
/// SettingError if there is no such frame.
StartFrame read_xyz(std::istream& stream, const std::string& source, std::int64_t frame);

}  // namespace perrin
