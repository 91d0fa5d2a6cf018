#include "core/mobility/mobility.hpp"

#include <algorithm>
#include <cmath>

#include "core/mobility/dense_mobility.hpp"
#include "core/mobility/host_sum.hpp"

namespace perrin {

struct Mobility::State {
  std::shared_ptr<Device> host;
  Suspension suspension;
  std::size_t particles;
  // With hydrodynamics there is one of these two.
  std::unique_ptr<HostSum> sum = nullptr;
  std::unique_ptr<DenseMobility> dense = nullptr;

  /// From the engine's units to the user's, for a power of the mobility.
  void rescale(std::span<Vec3d> columns, double power) const {
    const double stokes = std::pow(stokes_mobility(suspension.radius, suspension.viscosity), power);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double own = sum || dense ? 1 : std::pow(suspension.radius_of(i % particles), -power);
      columns[i] = stokes * own * columns[i];
    }
  }
};

Mobility::Mobility(const Machine& machine, const Suspension& suspension,
                   std::span<const Vec3d> positions, const HydrodynamicSettings& hydrodynamics,
                   const ComputeSettings& compute, const MobilityUse& use, const Notify& notify)
    : state_(std::make_unique<State>(State{machine.host, suspension, positions.size()})) {
  if (hydrodynamics.model == HydrodynamicModel::kNone) return;
  if (hydrodynamics.sampler == Sampler::kCholesky) {
    state_->dense = std::make_unique<DenseMobility>(machine.host->memory(), suspension, positions,
                                                    hydrodynamics.tolerance);
    return;
  }
  Job job{suspension,        static_cast<int>(positions.size()),
          hydrodynamics,     compute,
          use.force_columns, use.noise_columns};
  state_->sum = std::make_unique<HostSum>(machine, job, positions, use.typical_forces, notify);
}

Mobility::~Mobility() = default;

void Mobility::set_positions(std::span<const Vec3d> positions) {
  if (state_->sum) state_->sum->set_positions(positions);
  if (state_->dense) state_->dense->set_positions(positions);
}

std::vector<Vec3d> Mobility::apply(std::span<const Vec3d> forces) {
  const State& state = *state_;
  std::vector<Vec3d> velocities;
  if (state.sum) {
    velocities = state.sum->apply(forces);
  } else if (state.dense) {
    velocities.resize(forces.size());
    for (std::size_t first = 0; first < forces.size(); first += state.particles) {
      state.dense->add_product(forces.subspan(first, state.particles), 1,
                               std::span(velocities).subspan(first, state.particles));
    }
  } else {
    velocities.assign(forces.begin(), forces.end());
  }
  state.rescale(velocities, 1);
  return velocities;
}

std::vector<Vec3d> Mobility::noise(int columns, const NormalSource& source) {
  const State& state = *state_;
  std::vector<Vec3d> noise;
  if (state.sum) {
    noise = state.sum->noise(columns, source);
  } else {
    noise.resize(columns * state.particles);
    state.host->fill_normal(source, {noise.data(), static_cast<int>(state.particles), columns});
  }
  for (std::size_t first = 0; state.dense && first < noise.size(); first += state.particles) {
    const std::span<Vec3d> column = std::span(noise).subspan(first, state.particles);
    const std::vector<Vec3d> normals(column.begin(), column.end());
    std::ranges::fill(column, Vec3d{});
    state.dense->add_root_product(normals, 1, column);
  }
  state.rescale(noise, 0.5);
  return noise;
}

EngineReport Mobility::report() const {
  if (state_->sum) return state_->sum->report();
  EngineReport report;
  if (state_->dense) report.mobility_error = state_->dense->error();
  return report;
}

}  // namespace perrin
