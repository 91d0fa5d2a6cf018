#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <string_view>
#include <utility>

#include "app/formats.hpp"
#include "app/io/json.hpp"
#include "core/errors.hpp"

namespace perrin::sweep {

/// Calls take(json). Throws an InputError that names the file, if it is damaged or too new.
template <class Take>
void read_stored(const std::filesystem::path& path, int newest, std::string_view once_moved,
                 Take take) try {
  const Json json = Json::parse(std::ifstream(path));
  if (const std::uint64_t found = json.at("format_version"); std::cmp_greater(found, newest))
    throw InputError(fmt::format("cannot read {}: {}", path.string(), too_new(found, newest)));
  take(json);
} catch (const Json::exception&) {
  throw InputError(
      fmt::format("cannot read {}: it is not as Perrin wrote it. Put it back, or move it away to "
                  "{}.",
                  path.string(), once_moved));
}

}  // namespace perrin::sweep
