#pragma once

#include "app/config/config.hpp"
#include "core/dynamics/system.hpp"
#include "core/errors.hpp"

namespace perrin {

/// The particles at step 0, from the start file, on a lattice, or packed at random. The types
/// are those of the configuration, in its order; one may have no particles. Throws an InputError
/// that already names its file and line.
System make_initial_system(const Config& config, const Notify& notify);

}  // namespace perrin
