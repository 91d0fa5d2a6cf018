#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perrin::sweep {

struct Reply {
  bool succeeded;
  std::string output;
  std::string errors;
};

/// Runs a program from the PATH, without a shell, and waits for it. Empty if there is none.
std::optional<Reply> call(std::vector<std::string> command);

}  // namespace perrin::sweep
