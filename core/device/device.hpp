#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/device/array.hpp"
#include "core/device/memory.hpp"
#include "core/dynamics/force_law.hpp"
#include "core/dynamics/motion.hpp"
#include "core/ewald/near_term.hpp"
#include "core/ewald/row_layout.hpp"
#include "core/ewald/surfaces.hpp"

namespace perrin {

class ForceField {
 public:
  explicit ForceField(const ForceLaw& law) : law_(law) {}
  ForceField(const ForceField&) = delete;
  ForceField& operator=(const ForceField&) = delete;
  virtual ~ForceField() = default;

  /// The box has been sheared, as for an EwaldTerm.
  virtual void reshape(const Box& box, double strain_since_frozen) {
    law_.lattice = box.vectors();
    law_.to_fraction = box.reciprocal();
    law_.strain_since_frozen = strain_since_frozen;
  }

  virtual void evaluate(ConstBlock positions, Block forces) = 0;
  /// May use `pairs`, which this device has just found at these positions, to a longer range.
  virtual void evaluate_with(const PairList& /*pairs*/, ConstBlock positions, Block forces) {
    evaluate(positions, forces);
  }
  /// Adds to `*total`, on the device.
  virtual void tally(ConstBlock positions, Tally* total) = 0;

 protected:
  [[nodiscard]] const ForceLaw& law() const { return law_; }

 private:
  ForceLaw law_;
};

/// Queues the work of the window that begins at a given step.
using QueueWindow = std::function<void(std::uint64_t first_step)>;

/// A window's work, which its device can repeat without the host.
class Recording {
 public:
  Recording() = default;
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  virtual ~Recording() = default;

  /// Takes the next `windows` windows, and returns how many it completed. It halts, for good and
  /// before anything has moved, at a window whose noise needs the host.
  virtual std::uint64_t replay(std::uint64_t windows) = 0;
};

/// `inner_products` and `mix` take blocks of up to this many columns.
inline constexpr int kWidestMix = 8;

/// All that the engine asks of a CPU or a GPU. Work runs in the order given, but may still be
/// running when a call returns.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Tells apart devices, and thread counts, that differ in speed.
  [[nodiscard]] virtual std::string name() const = 0;

  virtual Memory& memory() = 0;
  /// Host memory that this device copies to and from at full speed, while the host works on.
  virtual Memory& staging() = 0;
  /// Either side may be in host memory.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void synchronize() = 0;
  /// Also waits for what other libraries have given the same hardware.
  virtual void synchronize_all() { synchronize(); }
  /// What this device is given next waits for all that `other` has been given so far.
  virtual void follow(Device& other) { other.synchronize(); }
  /// The same the other way, for another library's queue as DLPack numbers it.
  virtual void lead(std::uintptr_t /*queue*/) { synchronize(); }
  /// Times the copies and block operations.
  virtual StageClock& clock() = 0;

  /// Records a window of `steps` steps, of which the first to be replayed begins at `first_step`.
  /// Later ones may differ from it only in their random numbers. Null if the device cannot record.
  virtual std::unique_ptr<Recording> record(std::uint64_t /*first_step*/, int /*steps*/,
                                            const QueueWindow& /*queue*/) {
    return nullptr;
  }

  /// sum += term
  virtual void add(Block sum, ConstBlock term) = 0;
  virtual void fill_normal(const NormalSource& source, Block block) = 0;
  /// a^T b, row by row. Waits for the result.
  virtual std::vector<double> inner_products(ConstBlock a, ConstBlock b) = 0;
  /// out = a weights, or out += a weights; `weights` has a row for each column of `a`.
  virtual void mix(ConstBlock a, std::span<const double> weights, bool add, Block out) = 0;

  /// Array::pack for every row. Waits for the largest of its results.
  virtual double pack(const Array& from, Block to) = 0;
  virtual void unpack(ConstBlock from, double scale, const Array& to) = 0;

  virtual void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows) = 0;
  virtual void from_rows(const void* rows, const RowLayout& layout, Block block) = 0;
  virtual void map_surfaces(const Surfaces& surfaces, Surfaces::Map map, ConstBlock in,
                            Block out) = 0;

  virtual void displace_freely(const FreeMotion& motion, Block displacement) = 0;
  virtual void move(const Move& move) = 0;

  /// Whether its near terms heed a plan's skin.
  [[nodiscard]] virtual bool reuses_lists() const { return false; }
  /// Serves blocks that live on `owner`, which may be another device.
  virtual std::unique_ptr<EwaldTerm> make_near_term(const TermSpec& spec, Device& owner) = 0;
  virtual std::unique_ptr<EwaldTerm> make_wave_term(const TermSpec& spec) = 0;
  virtual std::unique_ptr<ForceField> make_force_field(const ForceLaw& law, int particles) = 0;

  /// What those terms will hold, at most.
  [[nodiscard]] virtual double near_bytes(const TermSpec& spec, const NearLoad& load) const = 0;
  [[nodiscard]] virtual double wave_bytes(const TermSpec& spec) const = 0;

  template <class T>
  Buffer<T> upload(std::span<const T> values) {
    Buffer<T> buffer(memory(), values.size());
    if (values.empty()) return buffer;
    copy(buffer.data(), values.data(), values.size_bytes());
    synchronize();
    return buffer;
  }

  template <class T>
  std::vector<T> download(const T* values, std::size_t count) {
    std::vector<T> result(count);
    copy(result.data(), values, count * sizeof(T));
    synchronize();
    return result;
  }
};

}  // namespace perrin
