#include <algorithm>

#include "core/ewald/remote_term.hpp"
#include "gpu/blocks.cuh"
#include "gpu/device.hpp"
#include "gpu/fft.cuh"
#include "gpu/memory.cuh"
#include "gpu/recording.cuh"
#include "gpu/reduce.cuh"
#include "gpu/terms.cuh"

namespace perrin::gpu {
namespace {

__global__ void displace(FreeMotion motion, const Replay* replay, Block displacement) {
  const int i = thread_index();
  if (i >= displacement.particles) return;
  const NormalSource noise = Noise{motion.noise, replay}.now();
  displacement.data[i] = motion.of(i, noise.draw<float>(i).first_three().as<double>());
}

__global__ void map_points(Surfaces surfaces, Surfaces::Map map, ConstBlock in, Block out) {
  const int i = thread_index();
  if (i < out.particles) out(blockIdx.y, i) = surfaces.at(map, i, &in(blockIdx.y, 0));
}

__device__ void add_step_sums(const DisplacementSums& sum, DisplacementSums& total,
                              const Adder& adder) {
  add_block_sum<kThreads>(sum.displacement.x, &total.displacement.x, adder);
  add_block_sum<kThreads>(sum.displacement.y, &total.displacement.y, adder);
  add_block_sum<kThreads>(sum.displacement.z, &total.displacement.z, adder);
  add_block_sum<kThreads>(sum.squared, &total.squared, adder);
}

/// Each row of blocks moves one type, so that a block has one set of sums.
__global__ void move_particles(Move move, const Replay* replay) {
  if (replay != nullptr && replay->halted) return;
  const int type = blockIdx.y;
  DisplacementSums sum;
  for (int i = thread_index(); i < move.positions.particles; i += gridDim.x * blockDim.x) {
    if (move.type_of[i] != type) continue;
    move.apply(i, type, sum, [&](float push) {
      const unsigned long long step = move.step_number + (replay != nullptr ? replay->steps : 0);
      if (atomicMin(&move.runaway->step, step) < step) return;
      atomicMax(&move.runaway->worst, Runaway::rank(push, i));
      if (isinf(push))
        atomicMin(&move.runaway->first_without_force, static_cast<unsigned long long>(i));
    });
  }
  if (move.sums != nullptr) add_step_sums(sum, move.sums[type], {});
}

/// The same sums alone, so that it can be launched twice.
__global__ void sum_steps(Move move, Adder adder) {
  const int type = blockIdx.y;
  DisplacementSums sum;
  for (int i = thread_index(); i < move.positions.particles; i += gridDim.x * blockDim.x) {
    if (move.type_of[i] == type) move.count(i, sum);
  }
  add_step_sums(sum, move.sums[type], adder);
}

CardInfo describe(int card) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, card));
  return {properties.name, 10 * properties.major + properties.minor, properties.totalGlobalMem};
}

/// Where that fails, or has been done, copies work all the same: the driver takes them by the host.
void allow_direct_copies(int from, int to) {
  int possible = 0;
  if (from != to) check(cudaDeviceCanAccessPeer(&possible, from, to));
  if (possible == 0) return;
  check(cudaSetDevice(from));
  if (cudaDeviceEnablePeerAccess(to, 0) != cudaSuccess) cudaGetLastError();
}

class CardDevice final : public Device {
 public:
  CardDevice(int card, bool reproducible)
      : card_(card), name_(describe(card).name), main_(card, memory_, reproducible, true) {}

  std::string name() const override { return name_; }
  Memory& memory() override { return memory_; }
  Memory& staging() override { return staging_; }

  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, main_));
  }
  void synchronize() override { main_.synchronize(); }
  void synchronize_all() override {
    const auto lock = exclude_captures();
    check(cudaSetDevice(card_));
    check(cudaDeviceSynchronize());
  }
  void follow(Device& other) override {
    const auto* card = dynamic_cast<CardDevice*>(&other);
    card != nullptr ? main_.follow(card->main_) : other.synchronize();
  }
  // DLPack's numbers for the default streams are CUDA's own.
  void lead(std::uintptr_t queue) override { main_.lead(reinterpret_cast<cudaStream_t>(queue)); }
  StageClock& clock() override { return main_; }
  std::unique_ptr<Recording> record(std::uint64_t first_step, int steps,
                                    const QueueWindow& queue) override {
    // Which windows are replayed depends on the clock, and their weights are rounded otherwise.
    if (main_.reproducible()) return nullptr;
    return gpu::record(context_, first_step, steps, queue);
  }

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
  double pack(const Array& from, Block to) override {
    products_.reserve(1);
    gpu::pack(main_, from, to, products_.data());
    return download(products_.data(), 1)[0];
  }
  void unpack(ConstBlock from, double scale, const Array& to) override {
    gpu::unpack(main_, from, scale, to);
  }
  void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows) override {
    gpu::to_rows(main_, block, scale, layout, rows);
  }
  void from_rows(const void* rows, const RowLayout& layout, Block block) override {
    gpu::from_rows(main_, rows, layout, block);
  }

  void map_surfaces(const Surfaces& surfaces, Surfaces::Map map, ConstBlock in,
                    Block out) override {
    main_.launch(map_points, dim3(blocks_for(out.particles), out.columns), kThreads, surfaces, map,
                 in, out);
  }

  void displace_freely(const FreeMotion& motion, Block displacement) override {
    main_.launch(displace, blocks_for(displacement.particles), kThreads, motion, context_.replay,
                 displacement);
  }

  void move(const Move& move) override {
    const dim3 blocks(std::min(blocks_for(move.positions.particles), 1024U), move.types);
    Move rest = move;
    if (main_.reproducible()) {
      launch_summing(main_, std::span(move.sums, move.types), sum_steps, blocks, kThreads, move);
      rest.sums = nullptr;
    }
    main_.launch(move_particles, blocks, kThreads, rest, context_.replay);
  }

  bool reuses_lists() const override { return !main_.reproducible(); }
  std::unique_ptr<EwaldTerm> make_near_term(const TermSpec& spec, Device& owner) override {
    auto term = gpu::make_near_term(context_, spec);
    return &owner == this ? std::move(term) : make_remote_term(std::move(term), *this, owner);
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
  double wave_bytes(const TermSpec& spec) const override {
    return gpu::wave_bytes(spec, main_.reproducible());
  }

 private:
  int card_;
  std::string name_;
  CardMemory memory_{card_};
  PinnedMemory staging_{card_};
  Stream main_;  ///< urgent: in hybrid, the CPU is waiting for what runs here
  Buffer<double> products_{memory_};
  Context context_{card_, memory_, staging_, main_};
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

std::vector<std::shared_ptr<Device>> make_devices(const std::vector<int>& cards,
                                                  bool reproducible) {
  std::vector<std::shared_ptr<Device>> devices;
  for (const int card : cards) {
    // All copies go to or from the first card.
    allow_direct_copies(card, cards.front());
    allow_direct_copies(cards.front(), card);
    devices.push_back(std::make_shared<CardDevice>(card, reproducible));
  }
  return devices;
}

}  // namespace perrin::gpu
