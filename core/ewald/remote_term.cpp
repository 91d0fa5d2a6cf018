#include "core/ewald/remote_term.hpp"

#include <algorithm>
#include <utility>

namespace perrin {
namespace {

/// The clock of a term that consists of others.
class JointClock final : public StageClock {
 public:
  enum class Parts { kInTurn, kSideBySide };

  JointClock(std::vector<StageClock*> clocks, Parts parts)
      : clocks_(std::move(clocks)), parts_(parts) {}

  void enable(bool on) override {
    StageClock::enable(on);
    for (StageClock* clock : clocks_) clock->enable(on);
  }
  void start() override { clocks_.front()->start(); }
  void finished(Stage stage) override { clocks_.front()->finished(stage); }

  StageTimes take() override {
    StageTimes joint;
    for (StageClock* clock : clocks_) {
      StageTimes times = clock->take();
      if (parts_ == Parts::kInTurn) {
        joint += times;
        continue;
      }
      // Only wave terms work side by side, and their copies must count for the wave half.
      times[Stage::kGather] += std::exchange(times[Stage::kTransfer], 0);
      if (times.wave_ms() > joint.wave_ms()) joint = times;
    }
    return joint;
  }

 private:
  std::vector<StageClock*> clocks_;
  Parts parts_;
};

class RemoteTerm final : public EwaldTerm {
 public:
  RemoteTerm(std::unique_ptr<EwaldTerm> term, Device& worker, Device& owner)
      : term_(std::move(term)),
        worker_(worker),
        owner_(owner),
        clock_({&worker.clock(), &term_->clock()}, JointClock::Parts::kInTurn),
        positions_(worker.memory()),
        forces_(worker.memory()),
        result_(worker.memory()),
        virial_(worker.memory()) {}

  void reshape(const Box& box) override { term_->reshape(box); }

  void set_positions(ConstBlock positions) override {
    term_->set_positions(fetch(positions, positions_));
  }

  void start(const Request& request) override {
    Request local = request;
    local.forces = fetch(request.forces, forces_);
    local.result = as_block(result_, request.result.particles, request.result.columns);
    if (request.virial != nullptr) {
      virial_.reserve(1);
      worker_.copy(local.virial = virial_.data(), request.virial, sizeof(Symmetric));
    }
    term_->start(local);
    term_->wait();
    carry(request.result, local.result);
    if (request.virial != nullptr) worker_.copy(request.virial, local.virial, sizeof(Symmetric));
  }

  void wait() override {
    term_->wait();
    owner_.follow(worker_);
  }
  StageClock& clock() override { return clock_; }
  [[nodiscard]] int lanczos_steps() const override { return term_->lanczos_steps(); }
  [[nodiscard]] bool can_be_recorded() const override { return false; }

 private:
  /// Even with nothing to fetch, the owner must be done with the block that the result goes to.
  ConstBlock fetch(ConstBlock block, Buffer<Vec3d>& storage) {
    worker_.follow(owner_);
    if (block.empty()) return {};
    const Block local = as_block(storage, block.particles, block.columns);
    carry(local, block);
    return local;
  }

  void carry(Block to, ConstBlock from) {
    worker_.clock().start();
    worker_.copy(to.data, from.data, from.bytes());
    worker_.clock().finished(Stage::kTransfer);
  }

  std::unique_ptr<EwaldTerm> term_;
  Device& worker_;
  Device& owner_;
  JointClock clock_;
  Buffer<Vec3d> positions_;
  Buffer<Vec3d> forces_;
  Buffer<Vec3d> result_;
  Buffer<Symmetric> virial_;
};

class SharedWaveTerm final : public EwaldTerm {
 public:
  explicit SharedWaveTerm(std::vector<std::unique_ptr<EwaldTerm>> terms)
      : terms_(std::move(terms)), clock_(clocks(), JointClock::Parts::kSideBySide) {}

  void reshape(const Box& box) override {
    for (const auto& term : terms_) term->reshape(box);
  }

  void set_positions(ConstBlock positions) override {
    for (const auto& term : terms_) term->set_positions(positions);
  }

  void start(const Request& request) override {
    const auto members = static_cast<int>(terms_.size());
    for (int member = 0, first = 0; first < request.result.columns; ++member) {
      const int count = (request.result.columns - first - 1) / (members - member) + 1;
      terms_[member]->start(request.slice(first, count));
      first += count;
    }
  }

  void wait() override {
    for (const auto& term : terms_) term->wait();
  }
  StageClock& clock() override { return clock_; }
  [[nodiscard]] bool can_be_recorded() const override { return false; }

 private:
  [[nodiscard]] std::vector<StageClock*> clocks() const {
    std::vector<StageClock*> all(terms_.size());
    std::ranges::transform(terms_, all.begin(), [](const auto& term) { return &term->clock(); });
    return all;
  }

  std::vector<std::unique_ptr<EwaldTerm>> terms_;
  JointClock clock_;
};

}  // namespace

std::unique_ptr<EwaldTerm> make_remote_term(std::unique_ptr<EwaldTerm> term, Device& worker,
                                            Device& owner) {
  return std::make_unique<RemoteTerm>(std::move(term), worker, owner);
}

std::unique_ptr<EwaldTerm> make_shared_wave_term(std::vector<std::unique_ptr<EwaldTerm>> terms) {
  return std::make_unique<SharedWaveTerm>(std::move(terms));
}

}  // namespace perrin
