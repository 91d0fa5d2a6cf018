#pragma once

#include "core/device/machine.hpp"

namespace perrin {

/// Mistakes that codes of this kind have made.
enum class Fault {
  kNone,
  kHalfTheVariance,     ///< sqrt(kT dt) for sqrt(2 kT dt), with or without hydrodynamics
  kUncorrelatedNoise,   ///< each sphere is kicked alone, with the right variance
  kUncorrelatedBlocks,  ///< the same, in windows only
  kNoImagesInNoise,     ///< each sphere is kicked as if alone in an infinite fluid
  kNoSelfTermInDrift,   ///< the near half leaves out a sphere's own force
  kTwiceTheDrift,
};

/// One CPU thread whose device has the fault.
Machine faulty_machine(Fault fault);

}  // namespace perrin
