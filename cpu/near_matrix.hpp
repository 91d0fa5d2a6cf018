#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "core/ewald/term.hpp"
#include "cpu/pair_chunk.hpp"
#include "cpu/parallel.hpp"

namespace perrin::cpu {

/// The near half for one set of positions, in chunks of rows.
template <class Real>
class NearMatrix {
 public:
  /// `row_of` will live in `shared`, from where another device may read it.
  NearMatrix(int particles, Memory& memory, Memory& shared)
      : particles_(particles), id_of_(memory, particles), row_of_(shared, particles) {}
  NearMatrix(const NearMatrix&) = delete;
  NearMatrix& operator=(const NearMatrix&) = delete;
  virtual ~NearMatrix() = default;

  /// See EwaldTerm.
  virtual void reshape(const Box& /*box*/) {}
  /// Fixes the order of the rows. The entries are stale until `find_pairs`.
  virtual void sort(ConstBlock positions) = 0;
  /// Returns false if they have been found already. Either way it calls `use`, if there is one, on
  /// each chunk, which is then in the cache if it is new.
  virtual bool find_pairs(const std::function<void(int chunk)>& use) = 0;

  /// `in` is a whole vector, and `out` is the chunk's rows of another.
  virtual void multiply(int chunk, int width, const Real* in, Real* out) const = 0;
  virtual void multiply_scalars(int chunk, const Real* in, ScalarRow<Real>* out) const = 0;
  /// The share of a chunk's rows. Open space is never asked for it.
  [[nodiscard]] virtual Symmetric virial(int /*chunk*/, const Real* /*sources*/) const {
    return {};
  }

  [[nodiscard]] int chunks() const { return ranges_in(particles_, kRowsPerChunk); }
  [[nodiscard]] const int* row_of() const { return row_of_.data(); }
  /// The particle of each of a chunk's rows.
  [[nodiscard]] std::span<const std::uint32_t> ids(int chunk) const {
    const int first = chunk * kRowsPerChunk;
    return std::span(&id_of_[first], std::min(kRowsPerChunk, particles_ - first));
  }

 protected:
  void place(std::size_t id, int row) {
    id_of_[row] = static_cast<std::uint32_t>(id);
    row_of_[id] = row;
  }

 private:
  int particles_;
  Buffer<std::uint32_t> id_of_;
  Buffer<int> row_of_;
};

/// Sparse in a periodic box, and the direct sum in open space.
template <class Real>
std::unique_ptr<NearMatrix<Real>> make_near_matrix(const TermSpec& spec, Memory& memory,
                                                   Memory& shared);

}  // namespace perrin::cpu
