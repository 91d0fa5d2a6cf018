#pragma once

#include <memory>

#include "core/device/device.hpp"
#include "core/kernels/pair_tensor.hpp"
#include "gpu/neighbour_list.cuh"
#include "gpu/reduce.cuh"

namespace perrin::gpu {

inline constexpr int kWidestGroup = 4;

/// One particle's part of a vector with C columns, moved 16 bytes at a time.
template <class Real, int C>
struct alignas(16) Row {
  Vec3<Real> column[C];
};

template <class Real, int C>
__device__ __forceinline__ void add_dots(const Row<Real, C>& a, const Row<Real, C>& b,
                                         double* totals, const Adder& adder = {}) {
#pragma unroll
  for (int c = 0; c < C; ++c)
    add_block_sum<kNearThreads>(dot(a.column[c], b.column[c]), totals + c, adder);
}

/// V vectors that go through one product together.
template <class Real, int C, int V>
struct Operands {
  const Row<Real, C>* in[V];
  Row<Real, C>* out[V];
  double* rayleigh;  ///< gains the first vector's in . out, unless it is null
};

/// Which particle each row belongs to.
template <class Real>
struct RowOrder {
  const Site<Real>* sites;  ///< null for input order

  __device__ __forceinline__ std::size_t id(int row) const {
    return sites != nullptr ? sites[row].id : row;
  }
};

/// Where a scalar kernel's results go, by id.
struct ScalarResults {
  Vec3d* fields;
  double* potentials;
};

template <class Real>
struct ScalarSum {
  Vec3<Real> field;
  Real potential;

  __device__ __forceinline__ void add(PairTensor<Real> pair, Vec3<Real> way, Real source) {
    field -= source * pair.axial * way;
    potential += source * pair.isotropic;
  }
};

/// The near half for one set of positions. It queues its work on one stream.
template <class Real>
class NearMatrix {
 public:
  virtual ~NearMatrix() = default;

  virtual void set_positions(ConstBlock positions) = 0;
  virtual RowOrder<Real> order() const = 0;
  /// See EwaldTerm.
  virtual void reshape(const Box& /*box*/) {}
  virtual const PairList* pair_list() const { return nullptr; }
  virtual bool can_be_recorded() const { return true; }

  /// out = A in
  virtual void multiply(const Operands<Real, 1, 1>& vectors) = 0;
  virtual void multiply(const Operands<Real, 1, 2>& vectors) = 0;
  virtual void multiply(const Operands<Real, kWidestGroup, 1>& vectors) = 0;
  /// The sources are in the order of the rows.
  virtual void multiply(const Real* sources, ScalarResults results) = 0;
  /// Open space is never asked for it.
  virtual void add_virial(const Real* /*sources*/, Symmetric* /*virial*/) {}
};

/// Gives a matrix's one template to all the widths.
template <class Real, class Matrix>
class NearMatrixOf : public NearMatrix<Real> {
 public:
  void multiply(const Operands<Real, 1, 1>& vectors) final { self().product(vectors); }
  void multiply(const Operands<Real, 1, 2>& vectors) final { self().product(vectors); }
  void multiply(const Operands<Real, kWidestGroup, 1>& vectors) final { self().product(vectors); }
  void multiply(const Real* sources, ScalarResults results) final { self().sum(sources, results); }

 private:
  Matrix& self() { return static_cast<Matrix&>(*this); }
};

ListSpec list_for(const TermSpec& spec);

template <class Real>
std::unique_ptr<NearMatrix<Real>> make_listed_matrix(const TermSpec& spec, Context& context,
                                                     Stream& stream);
template <class Real>
std::unique_ptr<NearMatrix<Real>> make_direct_matrix(const TermSpec& spec, Context& context,
                                                     Stream& stream);

template <class Real>
std::unique_ptr<NearMatrix<Real>> make_near_matrix(const TermSpec& spec, Context& context,
                                                   Stream& stream) {
  return spec.box.is_open() ? make_direct_matrix<Real>(spec, context, stream)
                            : make_listed_matrix<Real>(spec, context, stream);
}

}  // namespace perrin::gpu
