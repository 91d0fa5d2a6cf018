#include "core/mobility/point_sum.hpp"

#include <utility>

namespace perrin {
namespace {

Job with_columns(Job job, int columns) {
  job.force_columns = columns;
  return job;
}

}  // namespace

Job job_of_points(const Box& box, std::shared_ptr<const Kernel> kernel,
                  std::span<const Vec3d> positions, double tolerance, ComputeSettings compute) {
  compute.block_pins = compute.product_pins;
  return {Suspension::of_points(box, std::move(kernel), positions),
          static_cast<int>(positions.size()),
          {.tolerance = tolerance},
          std::move(compute),
          1};
}

std::vector<Vec3d> pack_scalars(std::span<const double> sources, int particles) {
  const std::size_t length = ScalarColumns{particles}.source_length();
  std::vector<Vec3d> packed(sources.size() / particles * length);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const auto particle = static_cast<int>(i % particles);
    packed[i / particles * length + particle / 3][particle % 3] = sources[i];
  }
  return packed;
}

PointSum::PointSum(const Machine& machine, const Box& box, std::shared_ptr<const Kernel> kernel,
                   std::span<const Vec3d> positions, const ComputeSettings& compute,
                   const PointUse& use, const Notify& notify)
    : sum_(machine,
           with_columns(job_of_points(box, std::move(kernel), positions, use.tolerance, compute),
                        use.columns),
           positions, pack_scalars(use.typical_sources, static_cast<int>(positions.size())),
           notify) {}

Potentials PointSum::potentials(std::span<const double> sources) {
  const Job& job = sum_.job();
  const ScalarColumns layout{job.particles};
  std::vector<Vec3d> results = sum_.apply(pack_scalars(sources, job.particles));
  const Block block{results.data(), layout.result_length(),
                    static_cast<int>(sources.size() / job.particles)};
  const double scale = job.suspension.interaction.kernel->scale();
  Potentials found;
  for (int c = 0; c < block.columns; ++c) {
    for (int i = 0; i < job.particles; ++i) {
      found.potentials.push_back(scale * layout.potentials(block, c)[i]);
      found.fields.push_back(scale / job.suspension.radius * ScalarColumns::fields(block, c)[i]);
    }
  }
  return found;
}

std::vector<Vec3d> PointSum::flow(std::span<const Vec3d> forces) {
  std::vector<Vec3d> velocities = sum_.apply(forces);
  for (Vec3d& u : velocities) u = sum_.job().suspension.interaction.kernel->scale() * u;
  return velocities;
}

}  // namespace perrin
