#pragma once

#include <vector>

#include "core/device/stage_clock.hpp"
#include "core/mobility/report.hpp"

namespace perrin {

struct Blueprint;
class ErrorProbe;

struct ScanPoint {
  EwaldPlan plan;
  PhaseTimes times;
  StageTimes stages;    ///< of a use that sorts and searches
  int lanczos_steps;    ///< near products that its noise took
  double predicted_ms;  ///< the cost model's wall time
  double error;         ///< measured
  double bytes;         ///< that the operator holds on the device with the mesh
};

/// A phase that has no plan of its own has no points.
struct Scan {
  std::vector<ScanPoint> product, block;
};

/// Measures plans one after another, with no balancer. For each order it takes the cutoffs that the
/// cost model puts near that order's best, and then the fastest of them with stored weights.
Scan scan(const Blueprint& blueprint, const ErrorProbe& probe);

}  // namespace perrin
