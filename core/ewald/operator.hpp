#pragma once

#include <memory>

#include "core/device/device.hpp"

namespace perrin {

/// Which device sums each half. Blocks live with the wave half.
struct Halves {
  Device* near;
  Device* wave;

  [[nodiscard]] bool split() const { return near != wave; }
};

struct OperatorTimes {
  StageTimes stages;
  double wall_ms = 0;
};

/// The mobility under one plan: starts both halves, waits for both, and adds them.
class EwaldOperator {
 public:
  EwaldOperator(Halves halves, const TermSpec& spec);

  /// The next `apply` reads them, so that the halves sort and search at the same time too.
  void set_positions(ConstBlock positions) { new_positions_ = positions; }
  void apply(const Request& request);
  /// The same, but waits for the result and says where the time went.
  OperatorTimes timed_apply(const Request& request);
  [[nodiscard]] int lanczos_steps() const { return near_->lanczos_steps(); }

 private:
  void apply_at_once(const Request& request);

  Device& device_;
  bool split_;
  std::unique_ptr<EwaldTerm> wave_;
  std::unique_ptr<NearTerm> near_;
  int columns_at_once_;
  Buffer<Vec3d> near_result_;
  ConstBlock new_positions_;
};

}  // namespace perrin
