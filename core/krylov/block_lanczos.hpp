#pragma once

#include <functional>
#include <vector>

#include "core/device/device.hpp"

namespace perrin {

/// sqrt(A) Z for normal Z, from products with A alone. The columns of a group share one Krylov
/// space, so each helps the others to converge.
class BlockLanczos {
 public:
  using Multiply = std::function<void(ConstBlock in, Block out)>;

  /// `width` is at most kWidestMix. `tolerance` bounds the error of the covariance.
  BlockLanczos(Device& device, int width, double tolerance)
      : device_(device), width_(width), tolerance_(tolerance), product_(device.memory()) {}

  /// Throws NotPositive.
  void sample(const Multiply& multiply, const NormalSource& source, double scale, Block result);

 private:
  void sample_group(const Multiply& multiply, const NormalSource& source, double scale,
                    Block result);

  Device& device_;
  int width_;
  double tolerance_;
  Buffer<Vec3d> product_;
  std::vector<Buffer<Vec3d>> basis_;
};

}  // namespace perrin
