#include "core/ewald/plan.hpp"

#include <fmt/core.h>

namespace perrin {

std::string describe(const EwaldPlan& plan) {
  if (plan.is_direct()) return "direct sum";
  if (!plan.has_mesh()) return fmt::format("cutoff {:.3g}, no mesh", plan.cutoff);
  return fmt::format("cutoff {:.3g}, mesh {}x{}x{}, order {}{}{}", plan.cutoff, plan.mesh.x,
                     plan.mesh.y, plan.mesh.z, plan.order,
                     plan.skin > 0 ? fmt::format(", skin {:.3g}", plan.skin) : "",
                     plan.interpolation == Interpolation::kStored ? ", stored weights" : "");
}

}  // namespace perrin
