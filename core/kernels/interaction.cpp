#include "core/kernels/interaction.hpp"

#include "core/kernels/rpy_window.hpp"

namespace perrin {

Green<double> Interaction::green(double cutoff, double shape) const {
  if (kernel) return kernel->green(cutoff, shape);
  return sizes ? stokes_green(Window<double>::of(cutoff, shape), 0) : rpy_green(cutoff, shape);
}

}  // namespace perrin
