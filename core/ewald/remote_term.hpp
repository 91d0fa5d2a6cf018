#pragma once

#include <memory>
#include <vector>

#include "core/device/device.hpp"

// Terms that put several devices to work for blocks that live on one, the owner.
namespace perrin {

/// Runs `term`, which `worker` made for its own blocks, on copies of the owner's.
std::unique_ptr<EwaldTerm> make_remote_term(std::unique_ptr<EwaldTerm> term, Device& worker,
                                            Device& owner);

/// Shares each block's columns evenly among the wave terms of one plan. The first is the owner's
/// own, and takes a single column.
std::unique_ptr<EwaldTerm> make_shared_wave_term(std::vector<std::unique_ptr<EwaldTerm>> terms);

}  // namespace perrin
