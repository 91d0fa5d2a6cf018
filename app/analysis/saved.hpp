#pragma once

#include <nlohmann/json_fwd.hpp>

namespace perrin {

/// What a meter has gathered, as a checkpoint holds it. A meter that is given it must be new, and
/// made for the same stage, which may now have more steps.
using Saved = nlohmann::json;

}  // namespace perrin
