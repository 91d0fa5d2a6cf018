#pragma once

#include "core/math/site.hpp"
#include "gpu/stream.cuh"

namespace perrin::gpu {

/// The box cut into cells, and those grouped into bins of 2^shift cells a side.
struct Bins {
  Vec3i cells;
  Vec3i shift{};

  PERRIN_PORTABLE Vec3i shape() const {
    return {((cells.x - 1) >> shift.x) + 1, ((cells.y - 1) >> shift.y) + 1,
            ((cells.z - 1) >> shift.z) + 1};
  }
  PERRIN_PORTABLE int count() const { return shape().x * shape().y * shape().z; }

  template <class Real>
  __device__ int of(const Site<Real>& site) const {
    const Vec3i cell = site.cell(cells);
    return ((cell.x >> shift.x) * shape().y + (cell.y >> shift.y)) * shape().z +
           (cell.z >> shift.z);
  }
};

/// Lets the device decide whether a sort is done.
struct SortGate {
  bool wanted;    ///< set before a sort, which clears it
  bool sorted;    ///< whether the last sort was done
  bool unsorted;  ///< there is no order yet
};

/// What a Binning holds besides two copies of the sites.
double binning_bytes(int bins);

/// Particles sorted by bin.
template <class Real>
class Binning {
 public:
  Binning(Context& context, int particles, Bins bins);

  void sort(Stream& stream, ConstBlock positions, const Basis<double>& to_fraction,
            SortGate* gate = nullptr);

  const Site<Real>* sites() const { return sites_.data(); }
  /// Where each bin's particles begin, with z running fastest, and then their count.
  const int* starts() const { return starts_.data(); }

 private:
  Bins bins_;
  Buffer<Site<Real>> sites_;
  Buffer<Site<Real>> unsorted_;  ///< with each one's rank in its bin in place of its id
  Buffer<int> block_sums_;
  Buffer<int> counts_;
  Buffer<int> starts_;
};

}  // namespace perrin::gpu
