#pragma once

#include <functional>
#include <memory>

#include "core/device/device.hpp"

namespace perrin {

using MakeTerm = std::function<std::unique_ptr<EwaldTerm>(const TermSpec&)>;

/// The wave term of a mixture with large spheres: one that `make` gives for their Surfaces.
std::unique_ptr<EwaldTerm> make_surface_term(const TermSpec& spec, Device& device,
                                             const MakeTerm& make);

}  // namespace perrin
