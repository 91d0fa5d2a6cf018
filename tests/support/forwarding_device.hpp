#pragma once

#include <memory>
#include <utility>

#include "core/device/device.hpp"

namespace perrin {

/// Does what another device does, but for recording, so that a test can change one thing.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(std::shared_ptr<Device> real) : real_(std::move(real)) {}

  [[nodiscard]] std::string name() const override { return real_->name(); }
  Memory& memory() override { return real_->memory(); }
  Memory& staging() override { return real_->staging(); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    real_->copy(to, from, bytes);
  }
  void synchronize() override { real_->synchronize(); }
  void add(Block sum, ConstBlock term) override { real_->add(sum, term); }
  void fill_normal(const NormalSource& source, Block block) override {
    real_->fill_normal(source, block);
  }
  std::vector<double> inner_products(ConstBlock a, ConstBlock b) override {
    return real_->inner_products(a, b);
  }
  void mix(ConstBlock a, std::span<const double> weights, bool add, Block out) override {
    real_->mix(a, weights, add, out);
  }
  double pack(const Array& from, Block to) override { return real_->pack(from, to); }
  void unpack(ConstBlock from, double scale, const Array& to) override {
    real_->unpack(from, scale, to);
  }
  void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows) override {
    real_->to_rows(block, scale, layout, rows);
  }
  void from_rows(const void* rows, const RowLayout& layout, Block block) override {
    real_->from_rows(rows, layout, block);
  }
  void map_surfaces(const Surfaces& surfaces, Surfaces::Map map, ConstBlock in,
                    Block out) override {
    real_->map_surfaces(surfaces, map, in, out);
  }
  void move(const Move& move) override { real_->move(move); }
  std::unique_ptr<EwaldTerm> make_near_term(const TermSpec& spec, Device& /*owner*/) override {
    return real_->make_near_term(spec, *real_);
  }
  std::unique_ptr<ForceField> make_force_field(const ForceLaw& law, int particles) override {
    return real_->make_force_field(law, particles);
  }
  [[nodiscard]] double near_bytes(const TermSpec& spec, const NearLoad& load) const override {
    return real_->near_bytes(spec, load);
  }
  [[nodiscard]] double wave_bytes(const TermSpec& spec) const override {
    return real_->wave_bytes(spec);
  }
  [[nodiscard]] bool reuses_lists() const override { return real_->reuses_lists(); }
  StageClock& clock() override { return real_->clock(); }
  std::unique_ptr<EwaldTerm> make_wave_term(const TermSpec& spec) override {
    return real_->make_wave_term(spec);
  }
  void displace_freely(const FreeMotion& motion, Block displacement) override {
    real_->displace_freely(motion, displacement);
  }

 protected:
  [[nodiscard]] Device& real() const { return *real_; }

 private:
  std::shared_ptr<Device> real_;
};

}  // namespace perrin
