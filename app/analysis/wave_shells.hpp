#pragma once

#include <optional>
#include <random>
#include <vector>

#include "core/math/box.hpp"

namespace perrin {

/// A wave vector that fits the periodic box.
struct Wave {
  int shell;
  Vec3i mode;  ///< q = 2 pi (mode . reciprocal vectors)
  Vec3d q;
};

/// A box's wave vectors, in equally thick shells from 0 to `most`.
class WaveShells {
 public:
  WaveShells(const Box& box, double most, int shells);

  /// Moves the shells to another box, as each frame needs under shear.
  void fit(const Box& box);

  /// The same lattice as the box that was given. Modes refer to this one.
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] int size() const { return static_cast<int>(shells_.size()); }

  /// A fresh, uniform sample of up to `count` waves from each shell, or all of a small shell. Of q
  /// and -q, which give the same results, it takes one.
  std::vector<Wave> draw(int count);

 private:
  struct Shell {
    Vec3i bound;  ///< on the modes
    bool listed;  ///< or too large for that
    std::vector<Wave> members;
  };

  void fill();
  [[nodiscard]] std::optional<Wave> wave_in(int shell, Vec3i mode) const;
  [[nodiscard]] std::vector<Wave> list(int shell, Vec3i bound) const;

  Box box_;
  double thickness_;
  std::vector<Shell> shells_;
  std::mt19937 random_;
};

}  // namespace perrin
