#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "core/device/device.hpp"
#include "core/settings.hpp"

namespace perrin {

/// Which device sums each half. Blocks live with the wave half.
struct Halves {
  Device* near;
  Device* wave;
  /// The first `helper_count` each take a share of the wave half's columns.
  std::array<Device*, kMostGpus> helpers = {};
  int helper_count = 0;
  /// What messages call the two sides, when they are split.
  std::string_view near_name = "CPU";
  std::string_view wave_name = "GPU";

  [[nodiscard]] bool split() const { return near != wave; }
};

struct OperatorTimes {
  StageTimes stages;
  double wall_ms = 0;
};

/// A sum under one plan: starts both halves, waits for both, and adds them.
class EwaldOperator {
 public:
  EwaldOperator(Halves halves, const TermSpec& spec);

  /// See EwaldTerm.
  void reshape(const Box& box) {
    wave_->reshape(box);
    near_->reshape(box);
  }
  /// The next `apply` reads them, so that the halves sort and search at the same time too.
  void set_positions(ConstBlock positions) { new_positions_ = positions; }
  /// Searches at once, for forces that the next `apply` needs, which then does not search again.
  /// Null, with nothing done, if forces cannot use the list.
  const PairList* lend_pairs(ConstBlock positions);
  void apply(const Request& request);
  /// The same, but waits for the result and says where the time went.
  OperatorTimes timed_apply(const Request& request);
  /// Likewise, but with one half after the other, so that neither slows the other's stages.
  StageTimes stages_of(const Request& request);
  [[nodiscard]] int lanczos_steps() const { return near_->lanczos_steps(); }
  [[nodiscard]] bool can_be_recorded() const {
    return !split_ && near_->can_be_recorded() && wave_->can_be_recorded();
  }

 private:
  void apply_at_once(const Request& request);

  Device& device_;
  bool split_;
  bool has_mesh_;
  bool in_turn_ = false;
  std::unique_ptr<EwaldTerm> wave_;
  std::unique_ptr<EwaldTerm> near_;
  int columns_at_once_;
  Buffer<Vec3d> near_result_;
  ConstBlock new_positions_;
  bool has_searched_ = false;
};

}  // namespace perrin
