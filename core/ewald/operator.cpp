#include "core/ewald/operator.hpp"

#include <algorithm>
#include <utility>

namespace perrin {

EwaldOperator::EwaldOperator(Halves halves, const TermSpec& spec)
    : device_(*halves.wave),
      split_(halves.split()),
      wave_(halves.wave->make_wave_term(spec)),
      near_(halves.near->make_near_term(spec, device_)),
      columns_at_once_(spec.columns_at_once),
      near_result_(device_.memory()) {}

void EwaldOperator::apply(const Request& request) {
  for (int first = 0; first < request.result.columns; first += columns_at_once_) {
    apply_at_once(request.slice(first, std::min(columns_at_once_, request.result.columns - first)));
  }
}

void EwaldOperator::apply_at_once(const Request& request) {
  Request near_request = request;
  near_request.result = as_block(near_result_, request.result.particles, request.result.columns);
  const ConstBlock positions = std::exchange(new_positions_, {});

  // The wave half goes first: it never blocks a GPU's caller, and the near half may.
  if (split_) near_->clock().start();
  if (!positions.empty()) wave_->set_positions(positions);
  wave_->start(request);
  if (split_) near_->clock().finished(Stage::kTransfer);  // queueing it is the CPU's time
  if (!positions.empty()) near_->set_positions(positions);
  near_->start(near_request);

  near_->wait();
  wave_->wait();
  device_.add(request.result, near_request.result);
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

}  // namespace perrin
