#include "core/ewald/operator.hpp"

#include <algorithm>
#include <utility>

#include "core/ewald/remote_term.hpp"
#include "core/ewald/surface_term.hpp"

namespace perrin {
namespace {

/// The wave half of a plan without a mesh. It leaves the result to the near half.
class NoTerm final : public EwaldTerm {
  void reshape(const Box& /*box*/) override {}
  void set_positions(ConstBlock /*positions*/) override {}
  void start(const Request& /*request*/) override {}
  void wait() override {}
  StageClock& clock() override { return clock_; }

  HostClock clock_;
};

std::unique_ptr<EwaldTerm> mesh_term_on(const Halves& halves, const TermSpec& spec) {
  if (halves.helper_count == 0) return halves.wave->make_wave_term(spec);
  std::vector<std::unique_ptr<EwaldTerm>> terms;
  terms.push_back(halves.wave->make_wave_term(spec));
  for (Device* helper : std::span(halves.helpers).first(halves.helper_count)) {
    terms.push_back(make_remote_term(helper->make_wave_term(spec), *helper, *halves.wave));
  }
  return make_shared_wave_term(std::move(terms));
}

std::unique_ptr<EwaldTerm> wave_term_on(const Halves& halves, const TermSpec& spec) {
  if (!spec.has_mesh()) return std::make_unique<NoTerm>();
  if (!spec.has_large_spheres()) return mesh_term_on(halves, spec);
  return make_surface_term(spec, *halves.wave,
                           [&](const TermSpec& points) { return mesh_term_on(halves, points); });
}

}  // namespace

EwaldOperator::EwaldOperator(Halves halves, const TermSpec& spec)
    : device_(*halves.wave),
      split_(halves.split()),
      has_mesh_(spec.has_mesh()),
      wave_(wave_term_on(halves, spec)),
      near_(halves.near->make_near_term(spec, device_)),
      columns_at_once_(spec.columns_at_once),
      near_result_(device_.memory()) {}

const PairList* EwaldOperator::lend_pairs(ConstBlock positions) {
  if (near_->pair_list() == nullptr) return nullptr;
  wave_->set_positions(positions);
  near_->set_positions(positions);
  near_->wait();
  has_searched_ = true;
  return near_->pair_list();
}

void EwaldOperator::apply(const Request& request) {
  for (int first = 0; first < request.result.columns; first += columns_at_once_) {
    apply_at_once(request.slice(first, std::min(columns_at_once_, request.result.columns - first)));
  }
}

void EwaldOperator::apply_at_once(const Request& request) {
  Request near_request = request;
  if (request.virial != nullptr) ++near_request.virial;
  if (has_mesh_)
    near_request.result = as_block(near_result_, request.result.particles, request.result.columns);
  ConstBlock positions = std::exchange(new_positions_, {});
  if (std::exchange(has_searched_, false)) positions = {};

  // The wave half goes first: it never blocks a GPU's caller, and the near half may.
  if (split_) near_->clock().start();
  if (!positions.empty()) wave_->set_positions(positions);
  wave_->start(request);
  if (split_) near_->clock().finished(Stage::kTransfer);  // queueing it is the CPU's time
  if (in_turn_) wave_->wait();
  if (!positions.empty()) near_->set_positions(positions);
  near_->start(near_request);

  near_->wait();
  wave_->wait();
  if (has_mesh_) device_.add(request.result, near_request.result);
}

OperatorTimes EwaldOperator::timed_apply(const Request& request) {
  const auto enable_clocks = [this](bool on) {
    near_->clock().enable(on);
    wave_->clock().enable(on);
  };
  device_.synchronize();
  enable_clocks(true);
  Stopwatch wall;
  apply(request);
  device_.synchronize();
  OperatorTimes times{{}, wall.lap()};
  enable_clocks(false);
  times.stages += near_->clock().take();
  times.stages += wave_->clock().take();
  return times;
}

StageTimes EwaldOperator::stages_of(const Request& request) {
  in_turn_ = true;
  const StageTimes stages = timed_apply(request).stages;
  in_turn_ = false;
  return stages;
}

}  // namespace perrin
