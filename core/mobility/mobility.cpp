#include "core/mobility/mobility.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/mobility/dense_mobility.hpp"
#include "core/mobility/placement.hpp"

namespace perrin {
namespace {

/// As many of the wanted columns as a quarter of the memory cap holds, going in and coming out.
int columns_at_once(int wanted, int particles, const ComputeSettings& compute) {
  const std::size_t fitting = compute.memory_bytes.value_or(-1) / (8 * sizeof(Vec3d) * particles);
  return static_cast<int>(std::clamp<std::size_t>(fitting, 1, std::max(1, wanted)));
}

/// A power of two that brings forces near one, where single precision has range to spare.
double unit_of(std::span<const Vec3d> forces) {
  double largest = 0;
  for (const Vec3d f : forces)
    largest = std::max({largest, std::abs(f.x), std::abs(f.y), std::abs(f.z)});
  return std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

}  // namespace

struct Mobility::State {
  Machine machine;
  int particles;
  int batch;
  double stokes;
  // With hydrodynamics there is one of these two.
  std::unique_ptr<Engine> engine;
  std::unique_ptr<DenseMobility> dense;
  std::optional<Buffer<Vec3d>> positions;

  [[nodiscard]] Device& device() const { return engine ? engine->device() : *machine.host; }

  /// Calls fill(first column, block) for each batch, and collects the blocks on the host.
  template <class Fill>
  std::vector<Vec3d> collect(int columns, Fill fill) const {
    std::vector<Vec3d> all(static_cast<std::size_t>(columns) * particles);
    Buffer<Vec3d> storage(device().memory());
    for (int first = 0; first < columns; first += batch) {
      const Block block = as_block(storage, particles, std::min(batch, columns - first));
      fill(first, block);
      device().copy(&all[static_cast<std::size_t>(first) * particles], block.data, block.bytes());
      device().synchronize();
    }
    return all;
  }
};

Mobility::Mobility(const Machine& machine, const Suspension& suspension,
                   std::span<const Vec3d> positions, const HydrodynamicSettings& hydrodynamics,
                   const ComputeSettings& compute, const MobilityUse& use, const Notify& notify)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.machine = machine;
  state.particles = static_cast<int>(positions.size());
  state.batch =
      columns_at_once(std::max(use.force_columns, use.noise_columns), state.particles, compute);
  state.stokes = stokes_mobility(suspension.radius, suspension.viscosity);
  if (hydrodynamics.model == HydrodynamicModel::kNone) return;
  if (hydrodynamics.sampler == Sampler::kCholesky) {
    state.dense =
        std::make_unique<DenseMobility>(machine.host->memory(), suspension.box, suspension.radius,
                                        positions, hydrodynamics.tolerance);
    return;
  }

  Job job{suspension, state.particles, hydrodynamics, compute};
  job.hydrodynamics.window = 1;
  job.force_columns = std::min(use.force_columns, state.batch);
  job.noise_columns = std::min(use.noise_columns, state.batch);
  job.callers_bytes = (1.0 + 2 * state.batch) * sizeof(Vec3d) * state.particles;
  state.engine = place_engine(machine, job, positions, use.typical_forces, notify);
  set_positions(positions);
}

Mobility::~Mobility() = default;

void Mobility::set_positions(std::span<const Vec3d> positions) {
  State& state = *state_;
  if (std::ssize(positions) != state.particles) {
    throw std::invalid_argument("there must be one position for each particle");
  }
  if (!state.engine) return;
  state.positions.emplace(state.device().upload(positions));
  state.engine->set_positions({state.positions->data(), state.particles, 1}, {});
}

std::vector<Vec3d> Mobility::apply(std::span<const Vec3d> forces) {
  const State& state = *state_;
  const std::size_t particles = state.particles;
  const double unit = unit_of(forces);
  std::vector<Vec3d> velocities;
  if (state.engine) {
    velocities =
        state.collect(static_cast<int>(forces.size() / particles), [&](int first, Block out) {
          const auto in = state.device().upload(forces.subspan(first * particles, out.size()));
          state.engine->apply(
              {{in.data(), out.particles, out.columns}, 1 / unit, std::nullopt, 1, out});
        });
  } else if (state.dense) {
    velocities.resize(forces.size());
    for (std::size_t first = 0; first < forces.size(); first += particles) {
      state.dense->add_product(forces.subspan(first, particles), 1,
                               std::span(velocities).subspan(first, particles));
    }
  } else {
    velocities.assign(forces.begin(), forces.end());
  }
  const double scale = state.stokes * (state.engine ? unit : 1);
  for (Vec3d& u : velocities) u = scale * u;
  return velocities;
}

std::vector<Vec3d> Mobility::noise(int columns, const NormalSource& source) {
  const State& state = *state_;
  std::vector<Vec3d> noise = state.collect(columns, [&](int first, Block out) {
    if (state.engine) {
      state.engine->apply({{}, 1, source.skipping(first), 1, out});
    } else {
      state.device().fill_normal(source.skipping(first), out);
    }
  });
  for (std::size_t first = 0; state.dense && first < noise.size(); first += state.particles) {
    const std::span<Vec3d> column = std::span(noise).subspan(first, state.particles);
    const std::vector<Vec3d> normals(column.begin(), column.end());
    std::ranges::fill(column, Vec3d{});
    state.dense->add_root_product(normals, 1, column);
  }
  const double scale = std::sqrt(state.stokes);
  for (Vec3d& w : noise) w = scale * w;
  return noise;
}

EngineReport Mobility::report() const {
  if (state_->engine) return state_->engine->report();
  EngineReport report;
  if (state_->dense) report.mobility_error = state_->dense->error();
  return report;
}

}  // namespace perrin
