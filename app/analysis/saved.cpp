#include "app/analysis/saved.hpp"

#include <map>

#include "app/analysis/diffusion.hpp"
#include "app/analysis/observables.hpp"
#include "app/io/saved_types.hpp"

// The meters' part of the checkpoint's format.
namespace perrin {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepVariance::Block, steps, sums)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeanVelocity::Mark, step, centres)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, step, positions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MsdLevel::Moments, mean, square)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MsdLevel::Block, samples, sums, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BlockSum, sum, samples)

Saved StepVariance::save() const {
  return {{"blocks", blocks_}, {"step", step_}, {"totals", totals_}};
}

void StepVariance::restore(const Saved& saved) {
  saved.at("blocks").get_to(blocks_);
  saved.at("step").get_to(step_);
  saved.at("totals").get_to(totals_);
}

Saved MeanVelocity::save() const { return marks_; }

void MeanVelocity::restore(const Saved& saved) {
  // The blocks of a stage that was shorter are merged, to be as long as the new ones.
  for (const Mark& mark : saved.get<std::vector<Mark>>()) {
    if (mark.step >= next_stop(marks_.back().step)) marks_.push_back(mark);
  }
}

Saved MsdLevel::save(Snapshots& snapshots) const {
  std::vector<std::uint64_t> origins;
  origins.reserve(origins_.size());
  for (const auto& origin : origins_) {
    origins.push_back(origin->step);
    snapshots[origin->step] = origin;
  }
  return {{"origins", origins}, {"blocks", blocks_}, {"samples_in_block", samples_in_block_}};
}

void MsdLevel::restore(const Saved& saved, const Snapshots& snapshots) {
  for (const std::uint64_t step : saved.at("origins")) origins_.push_back(snapshots.at(step));
  saved.at("blocks").get_to(blocks_);
  saved.at("samples_in_block").get_to(samples_in_block_);
}

Saved MeanSquareDisplacement::save() const {
  Saved saved{{"spacing", spacing_}, {"period", period_}, {"followed", followed_}};
  Snapshots snapshots{{0, first_}};
  for (const MsdLevel& level : levels_)
    saved["levels"][std::to_string(level.spacing())] = level.save(snapshots);
  for (const auto& [step, snapshot] : snapshots) saved["snapshots"].push_back(*snapshot);
  return saved;
}

void MeanSquareDisplacement::restore(const Saved& saved) {
  saved.at("spacing").get_to(spacing_);
  saved.at("period").get_to(period_);
  saved.at("followed").get_to(followed_);
  Snapshots snapshots;
  for (const Saved& each : saved.at("snapshots"))
    snapshots[each.at("step")] = std::make_shared<const Snapshot>(each.get<Snapshot>());
  first_ = snapshots.at(0);
  make_levels();
  for (MsdLevel& level : levels_) {
    const auto found = saved.at("levels").find(std::to_string(level.spacing()));
    // A new level is longer than the stage was, so it has missed nothing but the first origin.
    found != saved.at("levels").end() ? level.restore(*found, snapshots) : level.observe(first_);
  }
}

Saved DiffusionMeter::save() const {
  return {{"variance", variance_.save()},
          {"velocity", velocity_.save()},
          {"msd", msd_.save()},
          {"driven", driven_}};
}

void DiffusionMeter::restore(const Saved& saved) {
  variance_.restore(saved.at("variance"));
  velocity_.restore(saved.at("velocity"));
  msd_.restore(saved.at("msd"));
  driven_ = saved.value("driven", driven_);
}

Saved TimeAverages::save() const {
  Saved saved{{"steps", steps_}};
  for (std::size_t n = 0; n < names_.size(); ++n) saved["blocks"][names_[n]] = blocks_[n];
  return saved;
}

void TimeAverages::restore(const Saved& saved) {
  const double stretch = saved.at("steps").get<double>() / static_cast<double>(steps_);
  for (std::size_t n = 0; n < names_.size(); ++n) {
    const std::vector<BlockSum> blocks = saved.at("blocks").at(names_[n]);
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      const auto middle = static_cast<std::size_t>((static_cast<double>(b) + 0.5) * stretch);
      BlockSum& block = blocks_[n][std::min(middle, blocks_[n].size() - 1)];
      block.sum += blocks[b].sum;
      block.samples += blocks[b].samples;
    }
  }
}

}  // namespace perrin
