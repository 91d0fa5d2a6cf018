#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "app/config/words.hpp"
#include "core/errors.hpp"

namespace perrin {

/// Where something was written.
struct Origin {
  std::string source;    ///< a file's name, or the `--set KEY=VALUE` that was typed
  std::size_t line = 0;  ///< from 1; 0 if the source has no lines
};

/// "run.yaml:12: run.dt: problem", less the parts that are empty.
inline std::string message_at(const Origin& origin, std::string_view key,
                              std::string_view problem) {
  std::string message = origin.source;
  if (origin.line > 0) message += ":" + std::to_string(origin.line);
  if (!message.empty()) message += ": ";
  if (!key.empty()) message.append(key).append(": ");
  message.append(problem);
  return printable(message);
}

[[noreturn]] inline void fail_at(const Origin& origin, std::string_view key,
                                 std::string_view problem) {
  throw InputError(message_at(origin, key, problem));
}

}  // namespace perrin
