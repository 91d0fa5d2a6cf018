#pragma once

#include "core/ewald/pair_law.hpp"
#include "cpu/near_matrix.hpp"

namespace perrin::cpu {

template <class Real>
struct OpenPoints {
  const OpenPoint<Real>* points;
  int count;
  CoulombPair<Real> coulomb;
};

/// The direct sum's loops, for the best instruction set of this processor.
template <class Real>
struct DirectKernels {
  void (*multiply)(const OpenPoints<Real>& all, int first_row, int width, const Real* in,
                   Real* out);
  void (*multiply_scalars)(const OpenPoints<Real>& all, int first_row, const Real* in,
                           ScalarRow<Real>* out);

  static DirectKernels best();
};

/// All pairs in open space. It stores none, and its rows are in input order.
template <class Real>
class DirectMatrix final : public NearMatrix<Real> {
 public:
  DirectMatrix(const TermSpec& spec, Memory& memory, Memory& shared)
      : NearMatrix<Real>(spec.particles, memory, shared),
        spec_(spec),
        points_(memory, spec.particles),
        all_{points_.data(), spec.particles, coulomb_pair<Real>(spec)} {
    for (int i = 0; i < spec.particles; ++i) this->place(i, i);
  }

  void sort(ConstBlock positions) override {
    for (int i = 0; i < spec_.particles; ++i) {
      points_[i] = OpenPoint<Real>::at(1 / spec_.unit * (positions.data[i] - positions.data[0]),
                                       spec_.radii ? (*spec_.radii)[i] : 1);
    }
  }

  bool find_pairs(const std::function<void(int)>& use) override {
    if (use) parallel_for(this->chunks(), use);
    return false;
  }

  void multiply(int chunk, int width, const Real* in, Real* out) const override {
    kernels_.multiply(all_, chunk * kRowsPerChunk, width, in, out);
  }
  void multiply_scalars(int chunk, const Real* in, ScalarRow<Real>* out) const override {
    kernels_.multiply_scalars(all_, chunk * kRowsPerChunk, in, out);
  }

 private:
  TermSpec spec_;
  DirectKernels<Real> kernels_ = DirectKernels<Real>::best();
  Buffer<OpenPoint<Real>> points_;
  OpenPoints<Real> all_;
};

}  // namespace perrin::cpu
