#pragma once

#include <memory>

#include "core/device/device.hpp"
#include "gpu/stream.cuh"

namespace perrin::gpu {

std::unique_ptr<EwaldTerm> make_near_term(Context& context, const TermSpec& spec);
std::unique_ptr<EwaldTerm> make_scalar_near_term(Context& context, const TermSpec& spec);
std::unique_ptr<EwaldTerm> make_wave_term(Context& context, const TermSpec& spec);
std::unique_ptr<ForceField> make_force_field(Context& context, const ForceLaw& law, int particles);

double near_bytes(const TermSpec& spec, const NearLoad& load);
double wave_bytes(const TermSpec& spec, bool reproducible);

}  // namespace perrin::gpu
