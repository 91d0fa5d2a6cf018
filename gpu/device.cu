#include <algorithm>

#include "gpu/blocks.cuh"
#include "gpu/device.hpp"
#include "gpu/fft.cuh"
#include "gpu/reduce.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

/// Running out of memory is for the caller to report; anything else is a fault.
void* allocated(cudaError_t status, void* const& data) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  return data;
}

class CardMemory final : public Memory {
  void* obtain(std::size_t bytes) override {
    void* data = nullptr;
    return allocated(cudaMalloc(&data, bytes), data);
  }
  // cudaFree waits for the work that may still use the memory.
  void give_back(void* data) noexcept override { cudaFree(data); }
  std::size_t obtainable() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return free;
  }
};

class PinnedMemory final : public Memory {
  void* obtain(std::size_t bytes) override {
    void* data = nullptr;
    return allocated(cudaMallocHost(&data, bytes), data);
  }
  void give_back(void* data) noexcept override { cudaFreeHost(data); }
  std::size_t obtainable() const override { return installed_host_memory() - in_use(); }
};

__global__ void displace(FreeMotion motion, Block displacement) {
  const int i = thread_index();
  if (i >= displacement.particles) return;
  displacement.data[i] = motion.of(i, motion.noise.draw<float>(i).first_three().as<double>());
}

/// Each row of blocks moves one type, so that a block has one set of sums.
__global__ void move_particles(Move move) {
  const int type = blockIdx.y;
  DisplacementSums sum;
  for (int i = thread_index(); i < move.positions.particles; i += gridDim.x * blockDim.x) {
    if (move.type_of[i] == type) move.apply(i, sum);
  }
  DisplacementSums& total = move.sums[type];
  add_block_sum<kThreads>(sum.displacement.x, &total.displacement.x);
  add_block_sum<kThreads>(sum.displacement.y, &total.displacement.y);
  add_block_sum<kThreads>(sum.displacement.z, &total.displacement.z);
  add_block_sum<kThreads>(sum.squared, &total.squared);
}

CardInfo describe(int card) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, card));
  return {properties.name, 10 * properties.major + properties.minor, properties.totalGlobalMem};
}

class CardDevice final : public Device {
 public:
  explicit CardDevice(int card) : name_(describe(card).name) {}

  std::string name() const override { return name_; }
  Memory& memory() override { return memory_; }
  Memory& staging() override { return staging_; }

  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, main_));
  }
  void synchronize() override { main_.synchronize(); }

  void add(Block sum, ConstBlock term) override { gpu::add(main_, sum, term); }
  void fill_normal(const NormalSource& source, Block block) override {
    gpu::fill_normal(main_, source, block);
  }
  std::vector<double> inner_products(ConstBlock a, ConstBlock b) override {
    products_.reserve(kWidestMix * kWidestMix);
    gpu::inner_products(main_, a, b, products_.data());
    return download(products_.data(), a.columns * b.columns);
  }
  void mix(ConstBlock a, std::span<const double> weights, bool add, Block out) override {
    gpu::mix(main_, a, weights, add, out);
  }
  void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows) override {
    gpu::to_rows(main_, block, scale, layout, rows);
  }
  void from_rows(const void* rows, const RowLayout& layout, Block block) override {
    gpu::from_rows(main_, rows, layout, block);
  }

  void displace_freely(const FreeMotion& motion, Block displacement) override {
    main_.launch(displace, blocks_for(displacement.particles), kThreads, motion, displacement);
  }

  void move(const Move& move) override {
    const dim3 blocks(std::min(blocks_for(move.positions.particles), 1024U), move.types);
    main_.launch(move_particles, blocks, kThreads, move);
  }

  std::unique_ptr<NearTerm> make_near_term(const TermSpec& spec, Device& /*owner*/) override {
    return gpu::make_near_term(context_, spec);
  }
  std::unique_ptr<EwaldTerm> make_wave_term(const TermSpec& spec) override {
    return gpu::make_wave_term(context_, spec);
  }
  std::unique_ptr<ForceField> make_force_field(const ForceLaw& law, int particles) override {
    return gpu::make_force_field(context_, law, particles);
  }

  double near_bytes(const TermSpec& spec, const NearLoad& load) const override {
    return gpu::near_bytes(spec, load);
  }
  double wave_bytes(const TermSpec& spec) const override { return gpu::wave_bytes(spec); }

 private:
  std::string name_;
  CardMemory memory_;
  PinnedMemory staging_;
  Stream main_{true};  ///< in hybrid, the CPU is waiting for what runs here
  Buffer<double> products_{memory_};
  Context context_{memory_, staging_, main_};
};

}  // namespace

Survey survey() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    return {{},
            "there is no NVIDIA driver, or it is too old for CUDA " +
                std::to_string(CUDART_VERSION / 1000)};
  }
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};

  Survey found;
  for (int card = 0; card < count; ++card) found.cards.push_back(describe(card));
  found.why_none = load_fft_library();
  return found;
}

std::shared_ptr<Device> make_device(int card) {
  check(cudaSetDevice(card));
  return std::make_shared<CardDevice>(card);
}

}  // namespace perrin::gpu
