#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "core/balance/cost_model.hpp"

namespace perrin {

struct StageSample {
  StageTable loads;
  StageTimes times;
};

/// For each stage, the rates, none negative, that give the least relative error.
StageTable fit_rates(std::span<const StageSample> samples);

/// The cost model's rates for this machine. Each half is timed once on each device, on small
/// suspensions, and remembered under a name that changes when its speed could. Threads may share
/// it.
class RateBook {
 public:
  using Pages = std::map<std::string, StageTable>;

  explicit RateBook(Pages pages = {}) : pages_(std::move(pages)) {}
  RateBook(const RateBook&) = delete;
  RateBook& operator=(const RateBook&) = delete;
  virtual ~RateBook() = default;

  virtual StageTable rates(Halves halves, Precision precision);

  /// cuFFT takes up to twice as long on some sizes as on their neighbours, so a mesh's transforms
  /// can be timed too, once.
  virtual void time_transforms(Device& device, Vec3i mesh, Precision precision);
  /// `general`, with the time of this mesh's transforms if that is known.
  [[nodiscard]] StageTable for_mesh(StageTable general, const std::string& device, Vec3i mesh,
                                    Precision precision) const;

  /// The time spent calibrating so far.
  [[nodiscard]] double spent_ms() const { return spent_ms_; }

 protected:
  /// Called after a calibration, with all that is known.
  virtual void keep(const Pages& /*pages*/) {}

 private:
  mutable std::mutex mutex_;
  Pages pages_;
  std::atomic<double> spent_ms_ = 0;
};

}  // namespace perrin
