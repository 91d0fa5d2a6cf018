#pragma once

#include <memory>

#include "core/device/device.hpp"

namespace perrin::cpu {

std::unique_ptr<EwaldTerm> make_near_term(Device& host, Device& owner, const TermSpec& spec);
std::unique_ptr<EwaldTerm> make_scalar_near_term(Device& host, Device& owner, const TermSpec& spec);
std::unique_ptr<EwaldTerm> make_wave_term(Memory& memory, const TermSpec& spec);
std::unique_ptr<ForceField> make_force_field(Memory& memory, const ForceLaw& law, int particles);

double near_bytes(const TermSpec& spec, const NearLoad& load);
double wave_bytes(const TermSpec& spec);

}  // namespace perrin::cpu
