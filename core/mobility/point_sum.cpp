#include "core/mobility/point_sum.hpp"

#include <utility>

namespace perrin {
namespace {

Job for_use(Job job, const PointUse& use) {
  job.force_columns = use.columns;
  job.windows = use.configurations;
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
           for_use(job_of_points(box, std::move(kernel), positions, use.tolerance, compute), use),
           positions, pack_scalars(use.typical_sources, static_cast<int>(positions.size())),
           notify) {}

void PointSum::potentials(const HeldArray& sources, const HeldArray& potentials,
                          const HeldArray& fields) {
  const Job& job = sum_.job();
  const double scale = job.suspension.interaction.kernel->scale();
  sum_.apply(sources,
             {{fields, scale / job.suspension.radius}, {potentials, scale, job.particles}});
}

Potentials PointSum::potentials(std::span<const double> sources) {
  Potentials found{std::vector<double>(sources.size()), std::vector<Vec3d>(sources.size())};
  potentials(sum_.on_host(sources), sum_.on_host(std::span(found.potentials)),
             sum_.on_host(std::span(found.fields)));
  return found;
}

std::vector<Vec3d> PointSum::flow(std::span<const Vec3d> forces) {
  std::vector<Vec3d> velocities(forces.size());
  sum_.apply(sum_.on_host(forces), {{sum_.on_host(std::span(velocities)),
                                     sum_.job().suspension.interaction.kernel->scale()}});
  return velocities;
}

}  // namespace perrin
