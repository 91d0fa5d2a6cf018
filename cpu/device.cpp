#include "cpu/device.hpp"

#include <fmt/core.h>
#include <hwy/targets.h>
#include <sys/mman.h>
#include <mutex>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <vector>

#include "cpu/blocks.hpp"
#include "cpu/parallel.hpp"
#include "cpu/terms.hpp"

namespace perrin::cpu {
namespace {

class HostMemory final : public Memory {
  void* obtain(std::size_t bytes) override {
    // Particles are visited out of order, and with small pages most visits would miss the TLB.
    constexpr std::size_t kHugePage = std::size_t{2} << 20U;
    const std::size_t alignment = bytes >= kHugePage ? kHugePage : 64;
    void* data = nullptr;
    if (bytes > obtainable() || posix_memalign(&data, alignment, bytes) != 0) return nullptr;
    if (alignment == kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }

  void give_back(void* data) noexcept override { std::free(data); }

  [[nodiscard]] std::size_t obtainable() const override {
    return installed_host_memory() - in_use();
  }
};

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

class HostDevice final : public Device {
 public:
  [[nodiscard]] std::string name() const override {
    return fmt::format("{}, {}, {} threads", processor_name(), instruction_set(), threads());
  }

  Memory& memory() override { return memory_; }
  Memory& staging() override { return memory_; }

  void copy(void* to, const void* from, std::size_t bytes) override {
    parallel_ranges(bytes, 1 << 17, [&](std::size_t begin, std::size_t end) {
      std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                  end - begin);
    });
  }

  void synchronize() override {}
  StageClock& clock() override { return clock_; }

  void add(Block sum, ConstBlock term) override { cpu::add(sum, term); }
  void fill_normal(const NormalSource& source, Block block) override {
    cpu::fill_normal(source, block);
  }
  std::vector<double> inner_products(ConstBlock a, ConstBlock b) override {
    return cpu::inner_products(a, b);
  }
  void mix(ConstBlock a, std::span<const double> weights, bool add, Block out) override {
    cpu::mix(a, weights, add, out);
  }
  double pack(const Array& from, Block to) override { return cpu::pack(from, to); }
  void unpack(ConstBlock from, double scale, const Array& to) override {
    cpu::unpack(from, scale, to);
  }
  void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows) override {
    cpu::to_rows(block, scale, layout, rows);
  }
  void from_rows(const void* rows, const RowLayout& layout, Block block) override {
    cpu::from_rows(rows, layout, block);
  }

  void map_surfaces(const Surfaces& surfaces, Surfaces::Map map, ConstBlock in,
                    Block out) override {
    parallel_ranges(out.particles, kParticlesPerTask, [&](int begin, int end) {
      for (int c = 0; c < out.columns; ++c) {
        for (int i = begin; i < end; ++i) out(c, i) = surfaces.at(map, i, &in(c, 0));
      }
    });
  }

  void displace_freely(const FreeMotion& motion, Block displacement) override {
    cpu::fill_normal(motion.noise, displacement);
    parallel_ranges(displacement.particles, kParticlesPerTask, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) displacement.data[i] = motion.of(i, displacement.data[i]);
    });
  }

  void move(const Move& move) override {
    const int particles = move.positions.particles;
    const int range = std::max(kParticlesPerTask, ranges_in(particles, 256));
    std::vector<std::vector<DisplacementSums>> partial(ranges_in(particles, range));
    std::mutex alarms;
    parallel_ranges(particles, range, [&](int begin, int end) {
      std::vector<DisplacementSums> sums(move.types);
      for (int i = begin; i < end; ++i) {
        move.apply(i, move.type_of[i], sums[move.type_of[i]], [&](float push) {
          const std::scoped_lock lock(alarms);
          Runaway& record = *move.runaway;
          if (record.step < move.step_number) return;
          record.step = move.step_number;
          record.worst = std::max(record.worst, Runaway::rank(push, i));
          if (std::isinf(push))
            record.first_without_force =
                std::min<unsigned long long>(record.first_without_force, i);
        });
      }
      partial[begin / range] = std::move(sums);
    });
    for (const auto& sums : partial) {
      for (int type = 0; type < move.types; ++type) {
        move.sums[type].displacement += sums[type].displacement;
        move.sums[type].squared += sums[type].squared;
      }
    }
  }

  std::unique_ptr<EwaldTerm> make_near_term(const TermSpec& spec, Device& owner) override {
    return cpu::make_near_term(*this, owner, spec);
  }
  std::unique_ptr<EwaldTerm> make_wave_term(const TermSpec& spec) override {
    return cpu::make_wave_term(memory_, spec);
  }
  std::unique_ptr<ForceField> make_force_field(const ForceLaw& law, int particles) override {
    return cpu::make_force_field(memory_, law, particles);
  }

  [[nodiscard]] double near_bytes(const TermSpec& spec, const NearLoad& load) const override {
    return cpu::near_bytes(spec, load);
  }
  [[nodiscard]] double wave_bytes(const TermSpec& spec) const override {
    return cpu::wave_bytes(spec);
  }

 private:
  HostMemory memory_;
  HostClock clock_;
};

}  // namespace

std::shared_ptr<Device> make_device() { return std::make_shared<HostDevice>(); }

void dismiss_threads() { omp_pause_resource_all(omp_pause_soft); }

void set_threads(int threads) { omp_set_num_threads(threads); }
int threads() { return omp_get_max_threads(); }
int available_cores() { return omp_get_num_procs(); }

std::string instruction_set() {
  const auto usable = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(usable & -usable);  // the lowest bit is the best
}

}  // namespace perrin::cpu
