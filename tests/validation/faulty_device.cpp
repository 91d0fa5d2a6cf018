#include "tests/validation/faulty_device.hpp"

#include <cmath>
#include <utility>

#include "app/analysis/single_sphere.hpp"
#include "core/kernels/rpy_pair.hpp"
#include "cpu/device.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/machines.hpp"

namespace perrin {
namespace {

/// Stands in for the wave half, and adds whatever makes the sum of both halves wrong. It cancels
/// the real near half with a twin.
class FaultyTerm final : public EwaldTerm {
 public:
  FaultyTerm(Device& device, const TermSpec& spec, Fault fault)
      : device_(device),
        fault_(fault),
        wave_(device.make_wave_term(spec)),
        twin_(device.make_near_term(spec, device)),
        near_self_term_(RpyPair<double>::fit(spec.cutoff, spec.shape)(0).isotropic),
        self_mobility_(periodic_self_mobility(spec.box, 1)),
        scratch_(device.memory()) {}

  void reshape(const Box& box) override {
    wave_->reshape(box);
    twin_->reshape(box);
  }

  void set_positions(ConstBlock positions) override {
    wave_->set_positions(positions);
    twin_->set_positions(positions);
  }

  void start(const Request& request) override {
    // The engine checks each plan against the exact sum, with unscaled forces, and would refuse a
    // wrong drift before any case saw it.
    const bool is_step = !request.forces.empty() && request.force_scale != 1;
    const double drift = is_step && fault_ == Fault::kTwiceTheDrift ? 2 : 1;
    const bool alone = fault_ == Fault::kUncorrelatedNoise || fault_ == Fault::kNoImagesInNoise ||
                       (fault_ == Fault::kUncorrelatedBlocks && request.result.columns > 1);
    const double noise = alone ? 0 : fault_ == Fault::kHalfTheVariance ? std::sqrt(0.5) : 1;

    const Block result = request.result;
    const Block extra = as_block(scratch_, result.particles, result.columns);
    apply(*wave_, request, drift, noise, result);
    if (drift != 1 || (request.noise && noise != 1)) {
      apply(*twin_, request, drift - 1, noise - 1, extra);
      add(result, 1, extra);
    }
    if (request.noise && alone) {
      device_.fill_normal(*request.noise, extra);
      const double variance = fault_ == Fault::kNoImagesInNoise ? 1 : self_mobility_;
      add(result, request.noise_scale * std::sqrt(variance), extra);
    }
    if (is_step && fault_ == Fault::kNoSelfTermInDrift) {
      add(result, -request.force_scale * near_self_term_, request.forces);
    }
  }

  void wait() override {}
  StageClock& clock() override { return wave_->clock(); }

 private:
  static void apply(EwaldTerm& term, const Request& request, double drift, double noise,
                    Block result) {
    term.start({request.forces, drift * request.force_scale, request.noise,
                noise * request.noise_scale, result});
    term.wait();
  }

  static void add(Block sum, double factor, ConstBlock term) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum.data[i] += factor * term.data[i];
  }

  Device& device_;
  Fault fault_;
  std::unique_ptr<EwaldTerm> wave_, twin_;
  double near_self_term_;
  double self_mobility_;
  Buffer<Vec3d> scratch_;
};

class FaultyDevice final : public ForwardingDevice {
 public:
  FaultyDevice(std::shared_ptr<Device> sound, Fault fault)
      : ForwardingDevice(std::move(sound)), fault_(fault) {}

  std::unique_ptr<EwaldTerm> make_wave_term(const TermSpec& spec) override {
    return std::make_unique<FaultyTerm>(real(), spec, fault_);
  }
  void displace_freely(const FreeMotion& motion, Block displacement) override {
    FreeMotion changed = motion;
    if (fault_ == Fault::kHalfTheVariance) changed.kT /= 2;
    real().displace_freely(changed, displacement);
  }

 private:
  Fault fault_;
};

}  // namespace

Machine faulty_machine(Fault fault) {
  cpu::set_threads(1);
  Machine machine = synthetic_machine();
  if (fault != Fault::kNone) machine.host = std::make_shared<FaultyDevice>(machine.host, fault);
  return machine;
}

}  // namespace perrin
