#include "core/mobility/array_sum.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/mobility/placement.hpp"

namespace perrin {
namespace {

int batch_of(const Job& job) { return std::max({1, job.force_columns, job.noise_columns}); }

/// With as many of the wanted columns as a quarter of the memory cap holds, going in and coming
/// out.
Job fitted(Job job) {
  const std::size_t fitting =
      job.compute.memory_bytes.value_or(-1) / (8 * sizeof(Vec3d) * job.particles);
  const auto batch = static_cast<int>(std::clamp<std::size_t>(fitting, 1, batch_of(job)));
  job.hydrodynamics.window = 1;
  job.force_columns = std::min(job.force_columns, batch);
  job.noise_columns = std::min(job.noise_columns, batch);
  job.callers_bytes = (1.0 + 2 * batch) * sizeof(Vec3d) * job.particles;
  return job;
}

}  // namespace

ArraySum::ArraySum(const Machine& machine, Job job, std::span<const Vec3d> positions,
                   std::span<const Vec3d> typical, const Notify& notify)
    : host_(machine.host),
      job_(fitted(std::move(job))),
      engine_(place_engine(machine, job_, positions, typical, notify)),
      positions_(engine_->device().upload(positions)),
      sources_(engine_->device().memory()),
      results_(engine_->device().memory()) {
  engine_->set_positions(as_block(positions_, job_.particles), {});
}

void ArraySum::set_positions(std::span<const Vec3d> positions) {
  if (std::ssize(positions) != job_.particles) {
    throw std::invalid_argument("there must be one position for each particle");
  }
  set_positions(on_host(positions));
}

void ArraySum::set_positions(const HeldArray& positions) {
  const Block checked = as_block(sources_, job_.particles);
  take_in(positions, engine_->device(), checked);
  engine_->device().copy(positions_.data(), checked.data, checked.bytes());
  engine_->set_positions(as_block(positions_, job_.particles), {});
}

/// fill(first column, results) returns their unit.
template <class Fill>
void ArraySum::in_batches(std::initializer_list<Output> outputs, Fill fill) {
  const int columns = outputs.begin()->to.array.columns;
  for (int first = 0; first < columns; first += batch_of(job_)) {
    const int count = std::min(batch_of(job_), columns - first);
    const Block results = as_block(results_, job_.result_length(), count);
    const double unit = fill(first, results);
    for (const Output& output : outputs) {
      hand_out(engine_->device(), {results.data + output.first, results.particles, count},
               unit * output.scale, output.to.slice(first, count));
    }
  }
}

void ArraySum::apply(const HeldArray& sources, std::initializer_list<Output> outputs) {
  in_batches(outputs, [&](int first, Block results) {
    const Block packed = as_block(sources_, job_.source_length(), results.columns);
    const double largest =
        take_in(sources.slice(first, results.columns), engine_->device(), packed);
    // A power of two that brings the sources near one, where single precision has range to spare.
    const double unit = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
    engine_->apply({packed, 1 / unit, std::nullopt, 1, results});
    return unit;
  });
}

void ArraySum::noise(const NormalSource& source, const Output& output) {
  in_batches({output}, [&](int first, Block results) {
    engine_->apply({{}, 1, source.skipping(first), 1, results});
    return 1.0;
  });
}

}  // namespace perrin
