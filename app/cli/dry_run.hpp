#pragma once

#include "app/config/config.hpp"

namespace perrin {

/// Sets the run up and times a few of its steps, then prints what it would need. Writes no file.
void dry_run(const Config& config);

}  // namespace perrin
