#include "perrin/sum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "app/assemble.hpp"
#include "app/config/choices.hpp"
#include "core/mobility/point_sum.hpp"

namespace perrin {
namespace {

void require_finite(std::span<const double> numbers, const char* what) {
  if (!std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); })) {
    throw std::invalid_argument(fmt::format("the {} must be finite", what));
  }
}

std::vector<Vec3d> taken_in(std::span<const Vector> vectors, const char* what) {
  std::vector<Vec3d> inner;
  inner.reserve(vectors.size());
  for (const Vector& v : vectors) {
    require_finite(v, what);
    inner.push_back({v[0], v[1], v[2]});
  }
  return inner;
}

std::vector<Vector> given_out(std::span<const Vec3d> vectors) {
  std::vector<Vector> outer;
  outer.reserve(vectors.size());
  for (const Vec3d v : vectors) outer.push_back({v.x, v.y, v.z});
  return outer;
}

ComputeSettings compute_settings(const SumOptions& options) {
  if (!(options.tolerance >= kTightestTolerance && options.tolerance <= kLoosestTolerance)) {
    throw std::invalid_argument(fmt::format("the tolerance must be from {:g} to {:g}",
                                            kTightestTolerance, kLoosestTolerance));
  }
  if (options.columns < 1) throw std::invalid_argument("columns must be 1 or more");
  ComputeSettings compute;
  for (const auto& [name, placement] : kPlacementChoices) {
    if (name == options.placement) compute.placement = placement;
  }
  if (!compute.placement && options.placement != "auto") {
    throw std::invalid_argument(
        fmt::format("the placement must be auto, cpu, hybrid or gpu, not '{}'", options.placement));
  }
  return compute;
}

}  // namespace

struct Sum::State {
  State(std::shared_ptr<const Kernel> kernel, const Box& box, std::span<const Vec3d> positions,
        const SumOptions& options)
      : cell(box),
        points(positions.size()),
        compute(compute_settings(options)),
        notify(options.on_note ? options.on_note : [](const std::string&) {}),
        machine(assemble_machine(compute, CacheAccess::kReadWrite, notify)),
        sum(machine, box, std::move(kernel), positions, compute,
            {options.tolerance, options.columns}, notify) {}

  void require_columns(std::size_t count, const char* what) const {
    if (count % points != 0) {
      throw std::invalid_argument(
          fmt::format("there are {} {} for {} points; give whole columns", count, what, points));
    }
  }

  Box cell;
  std::size_t points;
  ComputeSettings compute;
  Notify notify;
  Machine machine;
  PointSum sum;
};

Sum::Sum(std::shared_ptr<const Kernel> kernel, const Cell& cell, std::span<const Vector> positions,
         const SumOptions& options) {
  if (!kernel) throw std::invalid_argument("the kernel is null");
  if (positions.empty()) throw std::invalid_argument("there are no points");
  const std::vector<Vec3d> edges = taken_in(cell, "lattice vectors");
  try {
    state_ =
        std::make_unique<State>(std::move(kernel), Box::from_input({edges[0], edges[1], edges[2]}),
                                taken_in(positions, "positions"), options);
  } catch (const InputError& error) {
    throw std::invalid_argument(error.what());
  }
}

Sum::Sum(Sum&&) noexcept = default;
Sum& Sum::operator=(Sum&&) noexcept = default;
Sum::~Sum() = default;

void Sum::set_positions(std::span<const Vector> positions) {
  const std::vector<Vec3d> points = taken_in(positions, "positions");
  try {
    state_->cell.require_within_reach(points);
  } catch (const InputError& error) {
    throw std::invalid_argument(error.what());
  }
  state_->sum.set_positions(points);
}

double Sum::error() const { return state_->sum.report().mobility_error.value(); }

std::string Sum::placement() const {
  return std::string(choice_name(kPlacementChoices, state_->sum.report().placement));
}

ScalarSum::ScalarSum(std::shared_ptr<const ScalarKernel> kernel, const Cell& cell,
                     std::span<const Vector> positions, const SumOptions& options)
    : Sum(std::move(kernel), cell, positions, options) {}

ScalarSum::Result ScalarSum::apply(std::span<const double> sources) {
  state_->require_columns(sources.size(), "sources");
  require_finite(sources, "sources");
  Potentials found = state_->sum.potentials(sources);
  return {std::move(found.potentials), given_out(found.fields)};
}

FlowSum::FlowSum(std::shared_ptr<const FlowKernel> kernel, const Cell& cell,
                 std::span<const Vector> positions, const SumOptions& options)
    : Sum(std::move(kernel), cell, positions, options) {}

std::vector<Vector> FlowSum::apply(std::span<const Vector> forces) {
  state_->require_columns(forces.size(), "forces");
  return given_out(state_->sum.flow(taken_in(forces, "forces")));
}

}  // namespace perrin
