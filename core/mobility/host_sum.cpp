#include "core/mobility/host_sum.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/mobility/placement.hpp"

namespace perrin {
namespace {

/// As many of the wanted columns as a quarter of the memory cap holds, going in and coming out.
int columns_at_once(const Job& job) {
  const std::size_t fitting =
      job.compute.memory_bytes.value_or(-1) / (8 * sizeof(Vec3d) * job.particles);
  return static_cast<int>(
      std::clamp<std::size_t>(fitting, 1, std::max({1, job.force_columns, job.noise_columns})));
}

/// A power of two that brings sources near one, where single precision has range to spare.
double unit_of(std::span<const Vec3d> sources) {
  double largest = 0;
  for (const Vec3d f : sources) {
    largest = std::max({largest, std::abs(f.x), std::abs(f.y), std::abs(f.z)});
  }
  return std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

}  // namespace

HostSum::HostSum(const Machine& machine, Job job, std::span<const Vec3d> positions,
                 std::span<const Vec3d> typical, const Notify& notify)
    : job_(std::move(job)), batch_(columns_at_once(job_)) {
  job_.hydrodynamics.window = 1;
  job_.force_columns = std::min(job_.force_columns, batch_);
  job_.noise_columns = std::min(job_.noise_columns, batch_);
  job_.callers_bytes = (1.0 + 2 * batch_) * sizeof(Vec3d) * job_.particles;
  engine_ = place_engine(machine, job_, positions, typical, notify);
  set_positions(positions);
}

void HostSum::set_positions(std::span<const Vec3d> positions) {
  if (std::ssize(positions) != job_.particles) {
    throw std::invalid_argument("there must be one position for each particle");
  }
  positions_.emplace(engine_->device().upload(positions));
  engine_->set_positions({positions_->data(), job_.particles, 1}, {});
}

/// Calls fill(first column, block) for each batch, and collects the blocks on the host.
template <class Fill>
std::vector<Vec3d> HostSum::collect(int columns, Fill fill) const {
  Device& device = engine_->device();
  const std::size_t length = job_.result_length();
  std::vector<Vec3d> all(columns * length);
  Buffer<Vec3d> storage(device.memory());
  for (int first = 0; first < columns; first += batch_) {
    const Block block = as_block(storage, job_.result_length(), std::min(batch_, columns - first));
    fill(first, block);
    device.copy(&all[first * length], block.data, block.bytes());
    device.synchronize();
  }
  return all;
}

std::vector<Vec3d> HostSum::apply(std::span<const Vec3d> sources) {
  const std::size_t length = job_.source_length();
  const double unit = unit_of(sources);
  auto results = collect(static_cast<int>(sources.size() / length), [&](int first, Block out) {
    const auto in = engine_->device().upload(sources.subspan(first * length, out.columns * length));
    engine_->apply(
        {{in.data(), job_.source_length(), out.columns}, 1 / unit, std::nullopt, 1, out});
  });
  for (Vec3d& result : results) result = unit * result;
  return results;
}

std::vector<Vec3d> HostSum::noise(int columns, const NormalSource& source) {
  return collect(columns, [&](int first, Block out) {
    engine_->apply({{}, 1, source.skipping(first), 1, out});
  });
}

}  // namespace perrin
