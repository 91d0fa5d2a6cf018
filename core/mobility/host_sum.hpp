#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/mobility/engine.hpp"

namespace perrin {

/// An Engine for columns on the host, of which it takes as many at a time as fit. Results are in
/// the engine's units.
class HostSum {
 public:
  /// The job's columns are those that will be asked for at once. `typical` is empty, or a column of
  /// sources for which the tolerance must hold too. Throws SettingError.
  HostSum(const Machine& machine, Job job, std::span<const Vec3d> positions,
          std::span<const Vec3d> typical, const Notify& notify);

  void set_positions(std::span<const Vec3d> positions);
  [[nodiscard]] std::vector<Vec3d> apply(std::span<const Vec3d> sources);
  [[nodiscard]] std::vector<Vec3d> noise(int columns, const NormalSource& source);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] EngineReport report() const { return engine_->report(); }

 private:
  template <class Fill>
  std::vector<Vec3d> collect(int columns, Fill fill) const;

  Job job_;
  int batch_;
  std::unique_ptr<Engine> engine_;
  std::optional<Buffer<Vec3d>> positions_;
};

}  // namespace perrin
