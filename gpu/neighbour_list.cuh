#pragma once

#include "core/device/pair_list.hpp"
#include "core/math/cell_grid.hpp"
#include "gpu/binning.cuh"

namespace perrin::gpu {

inline constexpr int kNearThreads = 128;

/// Reads 16 bytes at a time, through the read-only cache.
template <class T>
__device__ __forceinline__ T load(const T* at) {
  union {
    T value;
    int4 words[sizeof(T) / 16];
  } both;
#pragma unroll
  for (unsigned i = 0; i < sizeof(T) / 16; ++i) {
    both.words[i] = __ldg(reinterpret_cast<const int4*>(at) + i);
  }
  return both.value;
}

/// Each particle's neighbours, itself among them, in sorted order. A row that is too long for the
/// list, and every row of a thin box, is found from the cells again: slower, but never wrong.
template <class Real>
struct Neighbours {
  int particles;
  CellGrid grid;
  Basis<double> lattice;
  Basis<Real> step_lattice;  ///< for differences of fixed-point sites
  const Site<Real>* sites;
  const Site<Real>* anchors;  ///< the sites as they were sorted
  const int* starts;
  int capacity;  ///< a multiple of four; zero in a thin box
  int* counts;
  int4* list;  ///< [capacity / 4][particles], so that a warp reads it in one piece

  __device__ __forceinline__ Vec3<Real> way(const Site<Real>& from, const Site<Real>& to) const {
    return step_lattice.combine(from.steps_to(to));
  }

  /// Calls visit(j, separation, true) for each pair of row i within the range, and with false for
  /// some others.
  template <class Visit>
  __device__ __forceinline__ void for_each(int i, Real range_squared, Visit visit) const {
    const Site<Real> self = load(sites + i);
    const int count = capacity > 0 ? counts[i] : 1;
    if (count <= capacity) {
      for (int n = 0; n < count; n += 4) {
        const int4 four = __ldcs(list + static_cast<std::size_t>(n / 4) * particles + i);
        const int partners[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          const Vec3<Real> d = way(self, load(sites + partners[k]));
          visit(partners[k], d, n + k < count && dot(d, d) < range_squared);
        }
      }
      return;
    }
    grid.for_each_run(anchors[i].cell(grid.cells), starts, [&](int begin, int end, Vec3i image) {
      const Vec3d origin = self.fraction() - image.as<double>();
#pragma unroll 1
      for (int j = begin; j < end; ++j) {
        const Site<Real> other = load(sites + j);
        const auto d = capacity > 0
                           ? way(self, other)
                           : lattice.combine(other.fraction() - origin).template as<Real>();
        if (dot(d, d) < range_squared) visit(j, d, true);
      }
    });
  }
};

struct ListSpec {
  Box box;                    ///< in the list's unit of length
  Basis<double> to_fraction;  ///< projects a position, in the user's unit, onto the box
  int particles;
  double range;
  double skin;

  [[nodiscard]] CellGrid grid() const {
    return CellGrid::covering(box, range + skin, std::max(32768.0, 2.0 * particles));
  }
  /// The most that a list takes, if rows have `mean` pairs.
  [[nodiscard]] double bytes(int real_bytes, double mean) const;
};

/// All pairs within a range. With a skin, the device itself finds out whether some particle has
/// gone half of it, and searches again only then. So no pair is ever missed, and the host never
/// waits to be told.
template <class Real>
class NeighbourList final : public PairList {
 public:
  NeighbourList(Context& context, const ListSpec& spec);

  /// Lengthens the rows if some have not fitted, and says so. That moves the list, and so spoils a
  /// recording.
  bool make_room(Stream& stream);
  /// See EwaldTerm. Sites move with the box, so its strain uses up the skin too.
  void reshape(const Box& box);
  void update(Stream& stream, ConstBlock positions);

  [[nodiscard]] Neighbours<Real> view() const;
  [[nodiscard]] const Site<Real>* sites() const {
    return spec_.skin > 0 ? moved_.data() : binning_.sites();
  }
  /// As they were when last sorted.
  [[nodiscard]] SortedCells<Real> cells() const {
    return {grid_, spec_.box.vectors(), spec_.box.widths(), binning_.sites(), binning_.starts()};
  }
  /// False in a thin box, where a pair may have several images.
  [[nodiscard]] bool has_nearest_images() const { return capacity_ > 0; }
  /// The list's unit of length, in the user's.
  [[nodiscard]] double unit() const { return unit_; }

 private:
  void resize(int neighbours);
  void grow(int wanted);

  Context& context_;
  ListSpec spec_;
  double unit_;
  CellGrid grid_;
  Binning<Real> binning_;
  Buffer<Site<Real>> moved_;
  Buffer<SortGate> gate_;

  double strain_ = 0;  ///< since the host last demanded a search
  int capacity_ = 0;
  bool short_of_memory_ = false;
  Buffer<int> counts_;
  Buffer<int4> list_;
  Buffer<int> longest_;
  Buffer<int> longest_seen_;  ///< in host memory
};

}  // namespace perrin::gpu
