#include "cpu/near_matrix.hpp"

#include "cpu/direct_matrix.hpp"
#include "cpu/sparse_matrix.hpp"

namespace perrin::cpu {

template <class Real>
std::unique_ptr<NearMatrix<Real>> make_near_matrix(const TermSpec& spec, Memory& memory,
                                                   Memory& shared) {
  if (spec.box.is_open()) return std::make_unique<DirectMatrix<Real>>(spec, memory, shared);
  return std::make_unique<SparseMatrix<Real>>(spec, memory, shared);
}

template std::unique_ptr<NearMatrix<float>> make_near_matrix(const TermSpec&, Memory&, Memory&);
template std::unique_ptr<NearMatrix<double>> make_near_matrix(const TermSpec&, Memory&, Memory&);

}  // namespace perrin::cpu
