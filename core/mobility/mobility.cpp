#include "core/mobility/mobility.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/mobility/array_sum.hpp"
#include "core/mobility/dense_mobility.hpp"

namespace perrin {

struct Mobility::State {
  std::shared_ptr<Device> host;
  Suspension suspension;
  int particles;
  // With hydrodynamics there is one of these two.
  std::unique_ptr<ArraySum> sum = nullptr;
  std::unique_ptr<DenseMobility> dense = nullptr;

  /// From the engine's units to the user's, for a power of the mobility.
  [[nodiscard]] double unit(double power) const {
    return std::pow(stokes_mobility(suspension.radius, suspension.viscosity), power);
  }

  /// For results that no engine gave.
  void rescale(std::span<Vec3d> columns, double power) const {
    const double stokes = unit(power);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double own = dense ? 1 : std::pow(suspension.radius_of(i % particles), -power);
      columns[i] = stokes * own * columns[i];
    }
  }

  [[nodiscard]] ArraySum& engine() const {
    if (!sum) throw std::logic_error("this mobility has no engine");
    return *sum;
  }
};

Mobility::Mobility(const Machine& machine, const Suspension& suspension,
                   std::span<const Vec3d> positions, const HydrodynamicSettings& hydrodynamics,
                   const ComputeSettings& compute, const MobilityUse& use, const Notify& notify)
    : state_(std::make_unique<State>(
          State{machine.host, suspension, static_cast<int>(positions.size())})) {
  if (hydrodynamics.model == HydrodynamicModel::kNone) return;
  if (hydrodynamics.sampler == Sampler::kCholesky) {
    state_->dense = std::make_unique<DenseMobility>(machine.host->memory(), suspension, positions,
                                                    hydrodynamics.tolerance);
    return;
  }
  Job job{suspension, state_->particles, hydrodynamics,
          compute,    use.force_columns, use.noise_columns};
  job.windows = use.configurations;
  state_->sum = std::make_unique<ArraySum>(machine, job, positions, use.typical_forces, notify);
}

Mobility::~Mobility() = default;

void Mobility::set_positions(const HeldArray& positions) {
  state_->engine().set_positions(positions);
}

void Mobility::apply(const HeldArray& forces, const HeldArray& velocities) {
  state_->engine().apply(forces, {{velocities, state_->unit(1)}});
}

void Mobility::noise(const NormalSource& source, const HeldArray& columns) {
  state_->engine().noise(source, {columns, state_->unit(0.5)});
}

void Mobility::set_positions(std::span<const Vec3d> positions) {
  if (state_->sum) state_->sum->set_positions(positions);
  if (state_->dense) state_->dense->set_positions(positions);
}

std::vector<Vec3d> Mobility::apply(std::span<const Vec3d> forces) {
  const State& state = *state_;
  std::vector<Vec3d> velocities(forces.size());
  if (state.sum) {
    apply(state.sum->on_host(forces), state.sum->on_host(std::span(velocities)));
    return velocities;
  }
  for (std::size_t first = 0; state.dense && first < forces.size(); first += state.particles) {
    state.dense->add_product(forces.subspan(first, state.particles), 1,
                             std::span(velocities).subspan(first, state.particles));
  }
  if (!state.dense) std::ranges::copy(forces, velocities.begin());
  state.rescale(velocities, 1);
  return velocities;
}

std::vector<Vec3d> Mobility::noise(int columns, const NormalSource& source) {
  const State& state = *state_;
  std::vector<Vec3d> noise(static_cast<std::size_t>(columns) * state.particles);
  if (state.sum) {
    this->noise(source, state.sum->on_host(std::span(noise)));
    return noise;
  }
  state.host->fill_normal(source, {noise.data(), state.particles, columns});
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
