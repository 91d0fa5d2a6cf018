#pragma once

#include "core/device/memory.hpp"
#include "core/math/site.hpp"

namespace perrin::cpu {

/// Particles sorted by the cell that they lie in, and within a cell by id.
template <class Real>
class Binning {
 public:
  Binning(Memory& memory, int particles, Vec3i cells);

  void sort(ConstBlock positions, const Basis<double>& to_fraction);

  [[nodiscard]] const Site<Real>* sites() const { return sites_.data(); }
  /// Where each cell's particles begin, with z running fastest, and then their count.
  [[nodiscard]] const int* starts() const { return starts_.data(); }

 private:
  [[nodiscard]] int key(const Site<Real>& site) const {
    const Vec3i cell = site.cell(cells_);
    return (cell.x * cells_.y + cell.y) * cells_.z + cell.z;
  }

  Vec3i cells_;
  Buffer<Site<Real>> sites_;
  Buffer<Site<Real>> by_bucket_;
  Buffer<int> starts_;
};

}  // namespace perrin::cpu
