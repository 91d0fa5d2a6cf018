#pragma once

#include <memory>

#include "core/kernels/point_kernel.hpp"
#include "core/kernels/sizes.hpp"

namespace perrin {

/// Each has loops of its own on a device.
enum class Form { kEqualSpheres, kMixture, kFlow, kScalar };

/// What is summed. With neither member it is the mobility of equal spheres.
struct Interaction {
  std::shared_ptr<const Sizes> sizes = nullptr;
  std::shared_ptr<const PointKernel> kernel = nullptr;

  [[nodiscard]] Form form() const {
    if (kernel) return kernel->is_scalar() ? Form::kScalar : Form::kFlow;
    return sizes ? Form::kMixture : Form::kEqualSpheres;
  }
  [[nodiscard]] bool is_scalar() const { return form() == Form::kScalar; }
  /// The real fields that its mesh holds.
  [[nodiscard]] int channels() const { return is_scalar() ? 1 : sizes ? 6 : 3; }

  /// A mixture's two meshes apply the factors of its radii themselves.
  [[nodiscard]] Green<double> green(double cutoff, double shape) const;
};

}  // namespace perrin
