#include <algorithm>
#include <cmath>
#include <utility>

#include "gpu/neighbour_list.cuh"

namespace perrin::gpu {
namespace {

/// Brings the sorted sites up to date, and asks for a search if one has gone too far.
template <class Real>
__global__ void follow_particles(Neighbours<Real> near, const Vec3d* positions,
                                 Basis<double> to_fraction, Real leash_squared, Site<Real>* moved,
                                 SortGate* gate) {
  const int i = thread_index();
  if (i >= near.particles || gate->unsorted) return;
  const Site<Real> anchor = load(near.anchors + i);
  const auto site = Site<Real>::at(to_fraction.project(positions[anchor.id]), anchor.id);
  moved[i] = site;
  const Vec3<Real> d = near.way(anchor, site);
  if (dot(d, d) > leash_squared) gate->wanted = true;
}

/// Fills the list, and tells the host of the longest row that did not fit.
template <class Real>
__global__ void __launch_bounds__(kNearThreads)
    find_neighbours(Neighbours<Real> near, Real range_squared, Site<Real>* moved, SortGate* gate,
                    int* longest, int* longest_seen) {
  const int i = thread_index();
  if (i >= near.particles || (gate != nullptr && !gate->sorted)) return;
  const Site<Real> self = load(near.anchors + i);
  if (gate != nullptr) {
    moved[i] = self;
    if (i == 0) gate->unsorted = false;
  }
  int4* slot = near.list + i;
  int4 four{i, i, i, i};
  int count = 0;
  near.grid.for_each_run(self.cell(near.grid.cells), near.starts, [&](int begin, int end, Vec3i) {
#pragma unroll 2
    for (int j = begin; j < end; ++j) {
      const Vec3<Real> d = near.way(self, load(near.anchors + j));
      if (dot(d, d) >= range_squared) continue;
      four = {j, four.x, four.y, four.z};
      if (++count % 4 == 0 && count <= near.capacity) {
        *slot = four;
        slot += near.particles;
      }
    }
  });
  near.counts[i] = count;
  if (count > near.capacity) {
    if (atomicMax(longest, count) < count) *longest_seen = count;
  } else if (count % 4 != 0) {
    *slot = four;  // the newest come first, and the rest are masked
  }
}

__global__ void demand_search(SortGate* gate) { *gate = {true, false, true}; }

/// A skin is no use in a box that it makes thin. It also makes the order of a row depend on when
/// the last search was.
ListSpec feasible(ListSpec spec, bool reproducible = false) {
  if (reproducible || !spec.grid().nearest_image_suffices()) spec.skin = 0;
  return spec;
}

}  // namespace

double ListSpec::bytes(int real_bytes, double mean) const {
  const double sites = (skin > 0 ? 12.0 : 8.0) * real_bytes;
  const double row = sizeof(int) * (std::min(usual_longest_row(mean), particles) + 4.0);
  return (sites + row) * particles + binning_bytes(feasible(*this).grid().count());
}

template <class Real>
NeighbourList<Real>::NeighbourList(Context& context, const ListSpec& spec)
    : context_(context),
      spec_(feasible(spec, context.main.reproducible())),
      unit_(1 / dot(spec.to_fraction.a, spec.box.vectors().a)),
      grid_(spec_.grid()),
      binning_(context, spec.particles, {grid_.cells}),
      moved_(context.memory, spec_.skin > 0 ? spec.particles : 0),
      gate_(context.memory, spec_.skin > 0 ? 1 : 0),
      counts_(context.memory, spec.particles),
      list_(context.memory),
      longest_(context.memory, 1),
      longest_seen_(context.staging, 1) {
  context.main.zero(longest_.data(), 1);
  longest_seen_[0] = 0;
  if (!grid_.nearest_image_suffices()) return;
  resize(usual_longest_row(mean_row(spec.range + spec_.skin, spec.particles / spec.box.volume())));
  if (spec_.skin > 0) context.main.launch(demand_search, 1, 1, gate_.data());
}

template <class Real>
bool NeighbourList<Real>::make_room(Stream& stream) {
  // The length arrives late, which costs nothing but the speed of a few rows.
  const int longest = *static_cast<volatile int*>(longest_seen_.data());
  if (longest <= capacity_ || short_of_memory_ || context_.replay != nullptr) return false;
  grow(longest + longest / 8);
  if (spec_.skin > 0) stream.launch(demand_search, 1, 1, gate_.data());
  return true;
}

template <class Real>
void NeighbourList<Real>::reshape(const Box& box) {
  const Box before = std::exchange(spec_.box, box.scaled(1 / unit_));
  spec_.to_fraction = box.reciprocal();
  // The Frobenius norm of the displacement gradient, which bounds how much any pair comes closer.
  double squares = 0;
  for (int axis = 0; axis < 3; ++axis) {
    Vec3d direction{};
    direction[axis] = 1;
    const Vec3d change = spec_.box.cartesian(before.fractional(direction)) - direction;
    squares += dot(change, change);
  }
  strain_ += std::sqrt(squares);
}

template <class Real>
void NeighbourList<Real>::update(Stream& stream, ConstBlock positions) {
  const auto squared = [](double length) { return static_cast<Real>(length * length); };
  if (spec_.skin > 0) {
    const double reach = spec_.range + spec_.skin;
    if (strain_ * reach > spec_.skin / 2) {
      stream.launch(demand_search, 1, 1, gate_.data());
      strain_ = 0;
    }
    const double leash = (spec_.skin - strain_ * reach) / 2;
    stream.launch(follow_particles<Real>, blocks_for(spec_.particles), kThreads, view(),
                  positions.data, spec_.to_fraction, squared(leash), moved_.data(), gate_.data());
  }
  binning_.sort(stream, positions, spec_.to_fraction, gate_.data());
  if (!has_nearest_images()) return;
  // A row that does not fit is summed in another order, so in a reproducible run all must.
  do {
    stream.launch(find_neighbours<Real>, blocks_for(spec_.particles, kNearThreads), kNearThreads,
                  view(), squared(spec_.range + spec_.skin), moved_.data(), gate_.data(),
                  longest_.data(), longest_seen_.data());
    if (!stream.reproducible()) return;
    check(cudaMemcpyAsync(longest_seen_.data(), longest_.data(), sizeof(int),
                          cudaMemcpyDeviceToHost, stream));
    stream.synchronize();
  } while (make_room(stream));
}

template <class Real>
Neighbours<Real> NeighbourList<Real>::view() const {
  const Basis<double>& lattice = spec_.box.vectors();
  return {.particles = spec_.particles,
          .grid = grid_,
          .lattice = lattice,
          .step_lattice = lattice.scaled(Site<Real>::kUnit).template as<Real>(),
          .sites = sites(),
          .anchors = binning_.sites(),
          .starts = binning_.starts(),
          .capacity = capacity_,
          .counts = counts_.data(),
          .list = list_.data()};
}

template <class Real>
void NeighbourList<Real>::resize(int neighbours) {
  const int quads = (std::min(neighbours, spec_.particles) + 3) / 4;
  list_.reserve(static_cast<std::size_t>(quads) * spec_.particles);
  capacity_ = 4 * quads;
}

/// A longer list is a luxury, so it takes at most half of the memory that is left.
template <class Real>
void NeighbourList<Real>::grow(int wanted) {
  const std::size_t spare = (context_.memory.capacity() - context_.memory.in_use()) / 2;
  const std::size_t affordable = capacity_ + spare / (sizeof(int) * spec_.particles) / 4 * 4;
  short_of_memory_ = affordable < static_cast<std::size_t>(wanted);
  resize(short_of_memory_ ? static_cast<int>(affordable) : wanted);
}

template class NeighbourList<float>;
template class NeighbourList<double>;

}  // namespace perrin::gpu
