#pragma once

#include "app/start/packing_addition.hpp"

namespace perrin::packing {

/// Moves and reorders the spheres in a reduced box until none overlap. Returns false if they jam.
bool push_apart(const Box& box, Arrangement& arrangement);

}  // namespace perrin::packing
