#pragma once

#include <cstdint>
#include <filesystem>

#include "app/start/start_frame.hpp"

namespace perrin {

/// `frame` is from 0, and a negative one counts from the end. Throws an InputError that names the
/// file, or a SettingError if there is no such frame.
StartFrame read_trajectory_frame(const std::filesystem::path& file, std::int64_t frame);

}  // namespace perrin
