#pragma once

#include <vector>

#include "core/ewald/term.hpp"
#include "core/krylov/lanczos.hpp"

namespace perrin {

/// What decides a near term's memory, besides its plan.
struct NearLoad {
  double row;   ///< pairs of the mean particle
  int columns;  ///< asked for at once
  int vectors;  ///< of those columns: the Lanczos basis, and the drift
};

/// The near half, less the loops that each device writes for itself. A device keeps its vectors
/// in its own order, layout and precision, and works on a group of columns at a time, so that it
/// handles each pair once for all of them.
class NearTerm : public EwaldTerm, protected KrylovSpace {
 public:
  explicit NearTerm(const TermSpec& spec) : root_(spec.noise_tolerance) {}

  void start(const Request& request) final;

  [[nodiscard]] int lanczos_steps() const final { return products_; }

 protected:
  /// Prepares for the next group, and returns how many of the `remaining` columns it takes.
  virtual int begin_group(int remaining) = 0;
  /// May do the whole of a group that is noise alone by a quicker way. Returns the products that
  /// it took, or 0 to leave the group to Lanczos.
  virtual int draw_by_shortcut(const Request& /*group*/) { return 0; }
  /// Keeps M (scale forces) as the group's drift.
  virtual void multiply(ConstBlock forces, double scale) = 0;
  /// Fills q_0 with normal numbers, by particle id. It may overwrite the group's `result`.
  virtual void draw(const NormalSource& source, Block result) = 0;
  /// Both, for a device that can do better than one after the other.
  virtual void multiply_and_draw(const Request& group) {
    multiply(group.forces, group.force_scale);
    draw(group.noise.value(), group.result);
  }
  /// While its device records, a term cannot wait for Lanczos' sums. It then does the rest of the
  /// group on the device, and returns true.
  virtual bool finish_unattended(const Request& /*group*/) { return false; }
  /// result = drift, if `with_drift`, + Sum_j weights[j][column] q_j
  virtual void finish_group(bool with_drift, const std::vector<std::vector<double>>& weights,
                            Block result) = 0;

 private:
  void apply(const Request& group);

  LanczosRoot root_;
  int products_ = 0;
};

}  // namespace perrin
