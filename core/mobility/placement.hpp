#pragma once

#include <memory>
#include <span>

#include "core/mobility/engine.hpp"

namespace perrin {

/// An engine in the placement that the job names or, for `auto`, in the fastest. `own_forces` may
/// be empty. Throws SettingError if the job cannot be done.
std::unique_ptr<Engine> place_engine(const Machine& machine, Job job,
                                     std::span<const Vec3d> positions,
                                     std::span<const Vec3d> own_forces, const Notify& notify);

/// Takes an engine through the job's requests, with fixed positions and forces.
class Rehearsal {
 public:
  Rehearsal(Engine& engine, const Job& job, std::span<const Vec3d> positions,
            std::span<const Vec3d> forces);

  /// Returns the mean time of a window.
  double run(std::uint64_t windows);

 private:
  Engine& engine_;
  const Job& job_;
  Buffer<Vec3d> positions_;
  Buffer<Vec3d> forces_;
  Buffer<Vec3d> result_;
};

}  // namespace perrin
