#include <cufftXt.h>
#include <dlfcn.h>

#include <algorithm>
#include <stdexcept>

#include "gpu/fft.cuh"

namespace perrin::gpu {
namespace {

struct Library {
  void* handle = nullptr;
  std::string failure;

  Library() {
    const std::string name = "libcufft.so." + std::to_string(CUFFT_VER_MAJOR);
    handle = dlopen(name.c_str(), RTLD_NOW);
    // A toolkit is often not on the loader's path.
    if (handle == nullptr) handle = dlopen((PERRIN_CUDA_LIBRARY_DIR "/" + name).c_str(), RTLD_NOW);
    if (handle == nullptr) failure = name + " was not found; add its directory to LD_LIBRARY_PATH";
  }
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

#define PERRIN_CUFFT(function)                                      \
  [] {                                                              \
    static const auto address = dlsym(library().handle, #function); \
    return reinterpret_cast<decltype(&function)>(address);          \
  }()

void check_fft(cufftResult status) {
  if (status == CUFFT_ALLOC_FAILED)
    throw OutOfMemory(nullptr, "out of GPU memory while planning an FFT");
  if (status != CUFFT_SUCCESS) {
    throw std::runtime_error("cuFFT failed with status " + std::to_string(status));
  }
}

}  // namespace

std::string load_fft_library() { return library().failure; }

Fft::Plan::Plan(int card) : card_(card) {
  check(cudaSetDevice(card));
  check_fft(PERRIN_CUFFT(cufftCreate)(&handle_));
}
Fft::Plan::~Plan() {
  const auto lock = exclude_captures();
  cudaSetDevice(card_);
  PERRIN_CUFFT(cufftDestroy)(handle_);
}

Fft::Fft(Context& context, Stream& stream, Vec3i mesh, int components, Precision precision)
    : card_(context.card), workspace_(context.memory), forward_(card_), inverse_(card_) {
  const auto lock = exclude_captures();
  const auto make = [&](const Plan& plan, cufftType type) {
    long long size[] = {mesh.x, mesh.y, mesh.z};
    std::size_t bytes = 0;
    // One workspace serves both directions, and counts against the memory cap.
    check_fft(PERRIN_CUFFT(cufftSetAutoAllocation)(plan, 0));
    check_fft(PERRIN_CUFFT(cufftMakePlanMany64)(plan, 3, size, nullptr, 1, 0, nullptr, 1, 0, type,
                                                components, &bytes));
    check_fft(PERRIN_CUFFT(cufftSetStream)(plan, stream));
    return bytes;
  };
  const bool single = precision == Precision::kSingle;
  workspace_.reserve(std::max({make(forward_, single ? CUFFT_R2C : CUFFT_D2Z),
                               make(inverse_, single ? CUFFT_C2R : CUFFT_Z2D), std::size_t{1}}));
  check_fft(PERRIN_CUFFT(cufftSetWorkArea)(forward_, workspace_.data()));
  check_fft(PERRIN_CUFFT(cufftSetWorkArea)(inverse_, workspace_.data()));
}

void Fft::forward(void* mesh) const {
  check(cudaSetDevice(card_));
  check_fft(PERRIN_CUFFT(cufftXtExec)(forward_, mesh, mesh, CUFFT_FORWARD));
}

void Fft::inverse(void* mesh) const {
  check(cudaSetDevice(card_));
  check_fft(PERRIN_CUFFT(cufftXtExec)(inverse_, mesh, mesh, CUFFT_INVERSE));
}

}  // namespace perrin::gpu
