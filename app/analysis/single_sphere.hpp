#pragma once

#include "core/math/box.hpp"
#include "core/settings.hpp"

namespace perrin {

/// D0 = kT / (6 pi eta a), for a sphere alone in an infinite fluid.
double stokes_einstein(const Fluid& fluid, double radius);

/// The mobility of a sphere among its periodic images over that of a free one, averaged over the
/// three axes. In a cube this is Hasimoto's 1 - 2.837 a/L + (4 pi / 3) (a/L)^3.
double periodic_self_mobility(const Box& box, double radius);

}  // namespace perrin
