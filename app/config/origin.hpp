#pragma once

#include <string>
#include <string_view>

#include "core/errors.hpp"

namespace perrin {

/// Where something was written.
struct Origin {
  std::string source;  ///< a file's name, or the `--set KEY=VALUE` that was typed
  int line = 0;        ///< from 1; 0 if the source has no lines
};

/// "run.yaml:12", or the source alone.
std::string to_string(const Origin& origin);

/// "run.yaml:12: run.dt: problem". An empty key is left out.
InputError error_at(const Origin& origin, std::string_view key, std::string_view problem);

}  // namespace perrin
