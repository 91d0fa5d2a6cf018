#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "core/device/held_array.hpp"
#include "core/mobility/engine.hpp"

namespace perrin {

/// An Engine for a caller's arrays, on any device. It takes as many columns at a time as fit.
class ArraySum {
 public:
  /// Where a part of each column of results goes.
  struct Output {
    HeldArray to;
    double scale;   ///< from the engine's units
    int first = 0;  ///< of the column's vectors
  };

  /// The job's columns are those that will be asked for at once. `typical` is empty, or a column of
  /// sources for which the tolerance must hold too. Throws SettingError.
  ArraySum(const Machine& machine, Job job, std::span<const Vec3d> positions,
           std::span<const Vec3d> typical, const Notify& notify);

  // These throw InputError for a number that is not finite, and can then be called again.
  void set_positions(const HeldArray& positions);
  void set_positions(std::span<const Vec3d> positions);
  void apply(const HeldArray& sources, std::initializer_list<Output> outputs);
  void noise(const NormalSource& source, const Output& output);

  template <class T>
  [[nodiscard]] HeldArray on_host(std::span<T> values) const {
    return held_by_host(*host_, values, job_.particles);
  }

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] EngineReport report() const { return engine_->report(); }

 private:
  template <class Fill>
  void in_batches(std::initializer_list<Output> outputs, Fill fill);

  std::shared_ptr<Device> host_;
  Job job_;
  std::unique_ptr<Engine> engine_;
  Buffer<Vec3d> positions_;
  Buffer<Vec3d> sources_;
  Buffer<Vec3d> results_;
};

}  // namespace perrin
