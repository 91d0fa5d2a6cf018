#include "app/analysis/stage_analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/analysis/diffusion.hpp"
#include "app/analysis/hydrodynamic_function.hpp"
#include "app/analysis/pair_distribution.hpp"
#include "app/analysis/structure_factor.hpp"
#include "core/mobility/mobility.hpp"

namespace perrin {
namespace {

constexpr double kRangeInLargestRadii = 10;
constexpr double kBinsInSmallestRadius = 20;
constexpr double kMostBins = 1000;
constexpr double kWaveNumberTimesSmallestRadius = 10;

/// How many wave vectors a shell gets over all frames: as many as a fixed amount of work allows.
struct WaveBudget {
  int shells;
  double particles_times_waves;
  double fewest, most;

  [[nodiscard]] double waves(const System& system) const {
    return std::clamp(particles_times_waves / static_cast<double>(system.positions.size()), fewest,
                      most);
  }
};

/// One wave's S(q) scatters by all of its size, whatever N. Its H(q) averages itself.
constexpr WaveBudget kStructureBudget{100, 0x1p25, 0x1p11, 0x1p15};
constexpr WaveBudget kMobilityBudget{40, 0x1p16, 4, 128};

/// At most that many frames, evenly spread and ending with the last.
std::vector<std::size_t> spread(FrameRange frames, std::size_t most) {
  const std::size_t count = std::min(frames.size(), most);
  std::vector<std::size_t> chosen;
  for (std::size_t i = 1; i <= count; ++i) {
    chosen.push_back(frames.begin + i * frames.size() / count - 1);
  }
  return chosen;
}

int waves_per_frame(const WaveBudget& budget, const System& system, std::size_t frames) {
  return static_cast<int>(std::ceil(budget.waves(system) / static_cast<double>(frames)));
}

struct Radii {
  double smallest, largest;
};

Radii radii_of(const System& system) {
  const auto [smallest, largest] = std::ranges::minmax(system.all_radii());
  return {smallest, largest};
}

PairDistribution make_pair_distribution(const System& system, std::optional<double> r_max) {
  constexpr double kSlack = 1 + 1e-9;
  const Vec3d edges = system.box.reduced().lengths();
  const double half_box = std::max({edges.x, edges.y, edges.z}) / 2;
  if (r_max > kSlack * half_box) {
    throw InputError(fmt::format("--r-max {} is more than half the box. Choose {:.10g} or less.",
                                 *r_max, half_box));
  }
  const Radii radii = radii_of(system);
  const double range = r_max.value_or(std::min(half_box, kRangeInLargestRadii * radii.largest));
  // Whole bins of this width put an edge at contact.
  const double width = std::clamp(radii.smallest / kBinsInSmallestRadius, range / kMostBins, range);
  const int bins = static_cast<int>(kSlack * range / width);
  return {bins * width, bins, system.type_of, system.types.size()};
}

WaveShells make_shells(const System& system, std::optional<double> q_max, int shells) {
  return {system.box, q_max.value_or(kWaveNumberTimesSmallestRadius / radii_of(system).smallest),
          shells};
}

/// The mean displacement of each type's particles from where `system` has them.
std::vector<Vec3d> centres_of(const System& system, std::span<const Vec3d> positions) {
  const std::vector<std::size_t> counts = count_by_type(system.type_of, system.types.size());
  std::vector<Vec3d> centres(counts.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const int type = system.type_of[i];
    centres[type] += 1 / static_cast<double>(counts[type]) * (positions[i] - system.positions[i]);
  }
  return centres;
}

void add_msd(StageAnalysis& analysis, const TrajectoryReader& trajectory, FrameRange frames,
             const System& system, const SimulationSettings& stage,
             const AnalysisSettings& settings) {
  // A stage's last frame may come early.
  const auto gap = [&](std::size_t frame) {
    return trajectory.step(frame + 1) - trajectory.step(frame);
  };
  std::size_t intervals = 0;
  while (intervals + 1 < frames.size() && gap(frames.begin + intervals) == gap(frames.begin)) {
    ++intervals;
  }
  if (intervals == 0) return;

  const std::size_t types = system.types.size();
  MeanSquareDisplacement msd(system.type_of, types, intervals, 1, msd_scales(stage));
  MeanVelocity velocity(types, intervals);
  for (std::size_t i = 0; i <= intervals; ++i) {
    settings.on_frame("the MSD", i, intervals + 1);
    const std::vector<Vec3d> positions = trajectory.positions(frames.begin + i);
    msd.observe(i, positions);
    if (i > 0 && i == velocity.next_stop(i - 1))
      velocity.end_block(i, centres_of(system, positions));
  }

  const double dt = (trajectory.time(frames.begin + intervals) - trajectory.time(frames.begin)) /
                    static_cast<double>(intervals);
  const std::vector<Drift> drifts =
      is_driven(stage) ? velocity.drifts(msd_scales(stage)) : std::vector<Drift>(types);
  const Population all = everyone(count_by_type(system.type_of, types));
  analysis.msd = msd.curve(dt, all, drifts);
  for (const Share& share : all) {
    analysis.msd_by_type.push_back({share.type, msd.curve(dt, {{share.type, 1}}, drifts)});
  }
}

Curves hydrodynamic_function(const TrajectoryReader& trajectory, FrameRange frames,
                             const System& system, const SimulationSettings& stage,
                             const AnalysisSettings& settings, const Machine& machine,
                             const Notify& notify) {
  HydrodynamicFunction function(make_shells(system, settings.q_max, kMobilityBudget.shells),
                                system.type_of, system.types.size());
  const auto chosen = spread(
      frames, std::min(settings.most_frames, static_cast<int>(kMobilityBudget.waves(system))));
  // The viscosity that gives a free sphere a mean mobility of 1.
  const std::vector<double> radii = system.all_radii();
  double viscosity = 0;
  for (const double radius : radii)
    viscosity += stokes_mobility(radius, 1) / static_cast<double>(radii.size());
  std::optional<Mobility> mobility;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    settings.on_frame("H(q)", i, chosen.size());
    const std::vector<Vec3d> positions = trajectory.positions(chosen[i]);
    const Box box = trajectory.box(chosen[i]);
    if (i == 0 || box.vectors() != trajectory.box(chosen[i - 1]).vectors()) {
      mobility.emplace(machine, Suspension::of_spheres(box, radii, viscosity), positions,
                       stage.hydrodynamics, stage.compute,
                       MobilityUse{function.columns_at_once(), 0, {}}, notify);
    }
    mobility->set_positions(positions);
    function.add(
        box, positions, [&](std::span<const Vec3d> forces) { return mobility->apply(forces); },
        waves_per_frame(kMobilityBudget, system, chosen.size()));
  }
  return function.values();
}

}  // namespace

StageAnalysis analyze_stage(const TrajectoryReader& trajectory, FrameRange frames,
                            const SimulationSettings& stage, const AnalysisSettings& settings,
                            const Machine& machine, const Notify& notify) {
  const System system = trajectory.system(frames.begin);
  StageAnalysis analysis;
  analysis.frames = frames.size();
  analysis.first_time = trajectory.time(frames.begin);
  analysis.last_time = trajectory.time(frames.end - 1);

  if (system.box.is_open()) {
    notify("g(r), S(q) and H(q) need a periodic box, so only the MSD is found");
    add_msd(analysis, trajectory, frames, system, stage, settings);
    return analysis;
  }

  // First what can still be refused.
  PairDistribution pairs = make_pair_distribution(system, settings.r_max);
  StructureFactor structure(make_shells(system, settings.q_max, kStructureBudget.shells),
                            system.type_of, system.types.size());
  if (stage.hydrodynamics.model != HydrodynamicModel::kNone) {
    analysis.hydrodynamic_function =
        hydrodynamic_function(trajectory, frames, system, stage, settings, machine, notify);
  }
  add_msd(analysis, trajectory, frames, system, stage, settings);
  const std::vector<std::size_t> chosen = spread(frames, settings.most_frames);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    settings.on_frame("g(r) and S(q)", i, chosen.size());
    const std::vector<Vec3d> positions = trajectory.positions(chosen[i]);
    const Box box = trajectory.box(chosen[i]);
    pairs.add(box, positions);
    structure.add(box, positions, waves_per_frame(kStructureBudget, system, chosen.size()));
  }
  analysis.pair_distribution = pairs.values();
  analysis.structure_factor = structure.values();
  return analysis;
}

}  // namespace perrin
