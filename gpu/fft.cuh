#pragma once

#include <cufft.h>

#include <string>

#include "core/ewald/plan.hpp"
#include "gpu/stream.cuh"

namespace perrin::gpu {

/// Loads cuFFT. Returns why that failed, or nothing.
std::string load_fft_library();

/// The 3D transforms of a mesh's components, in place and unnormalised.
class Fft {
 public:
  Fft(Context& context, Stream& stream, Vec3i mesh, int components, Precision precision);

  void forward(void* mesh) const;
  void inverse(void* mesh) const;

 private:
  class Plan {
   public:
    explicit Plan(int card);
    ~Plan();
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    operator cufftHandle() const { return handle_; }

   private:
    int card_;
    cufftHandle handle_{};
  };

  int card_;
  Buffer<std::byte> workspace_;
  Plan forward_;
  Plan inverse_;
};

}  // namespace perrin::gpu
