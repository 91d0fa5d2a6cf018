#pragma once

#include <memory>
#include <optional>

#include "core/krylov/block_lanczos.hpp"
#include "core/mobility/blueprint.hpp"
#include "core/mobility/inspection_schedule.hpp"
#include "core/mobility/phase.hpp"

namespace perrin {

/// A sum on a device, in the engine's units: for the mobility, a single sphere's. It tunes itself
/// as it is used, and guards its accuracy as the structure changes.
class Engine {
 public:
  /// Throws SettingError if the tolerance cannot be met. `spent_ms` has gone into choosing so far.
  Engine(Blueprint blueprint, std::shared_ptr<const ErrorProbe> probe, Notify notify,
         double spent_ms = 0);

  /// Where blocks must live.
  [[nodiscard]] Device& device() const { return *blueprint_.halves.wave; }

  /// Under shear: the box of the next positions.
  void reshape(const Box& box) { blueprint_.job.sheared_box = box; }
  /// Before a window: forgets all that it has learnt, and plans for these positions. It keeps its
  /// plans, with a warning, if there are no others.
  void plan_afresh(ConstBlock positions, ConstBlock forces);
  [[nodiscard]] EnginePlans plans() const;
  /// Those of an engine with the same job and placement.
  void adopt(const EnginePlans& plans, ConstBlock positions);

  /// Begins a window. The positions must stay until its noise and its first product have been
  /// asked for. The forces, if there are any, are for the guard on accuracy.
  void set_positions(ConstBlock positions, ConstBlock forces);
  void apply(const Request& request);

  /// How many windows like the last may now be routine: neither timed nor guarded, and so fit to be
  /// recorded.
  [[nodiscard]] std::uint64_t routine_windows() const;
  /// Begins such a window, which counts only when `count_routine` is told of it.
  void set_positions_routinely(ConstBlock positions);
  /// Just before that: the pairs at those positions, if the forces can use the engine's search.
  /// Other windows keep it to themselves, so that their timings hold it.
  const PairList* lend_pairs(ConstBlock positions);
  void count_routine(std::uint64_t steps) { steps_ += steps; }

  [[nodiscard]] bool tuning() const;
  /// Keeps the best plans so far, and stops measuring their error.
  void freeze_plans();

  [[nodiscard]] EngineReport report() const;

 private:
  void start_phases(double spent_ms, const EnginePlans& given = {});
  /// Returns the time that the old phases had spent on tuning.
  double redraw_blueprint(std::span<const Vec3d> positions, Sampler sampler);
  [[nodiscard]] std::vector<Vec3d> on_host(ConstBlock vectors) const;
  void probe_at(const std::vector<Vec3d>& positions, ConstBlock forces);
  void inspect(ConstBlock positions, ConstBlock forces);
  void dispatch(const Request& request);
  void sample(const Request& request);
  void restore_positivity(const NotPositive& failure);
  Phase& noise_phase() { return block_ ? *block_ : product_.value(); }

  template <class Self, class Visit>
  static void for_each_phase(Self& self, Visit visit) {
    if (self.product_) visit(*self.product_);
    if (self.block_) visit(*self.block_);
  }

  Blueprint blueprint_;
  MemoryCap cap_;
  std::shared_ptr<const ErrorProbe> probe_;
  Notify notify_;
  std::optional<Phase> product_;
  std::optional<Phase> block_;
  std::optional<BlockLanczos> whole_root_;
  Buffer<Vec3d> noise_apart_;
  Configuration configuration_;

  Sampler wanted_sampler_;
  bool frozen_;
  std::uint64_t steps_ = 0;
  Stopwatch watch_;
  double run_ms_ = 0;
  InspectionSchedule surveys_{2, 0.005};  ///< of the crowding, which are cheap
  InspectionSchedule probes_{16, 0.005};  ///< against the exact sum
};

}  // namespace perrin
