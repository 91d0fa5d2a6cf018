#include "core/balance/balancer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace perrin {
namespace {

constexpr int kMostTrials = 12;
constexpr int kFewestSamples = 3;
constexpr int kMostSamples = 15;
constexpr double kLongTrialMs = 100;        // which outlasts most disturbances
constexpr double kWantedPrecision = 0.015;  // of a trial's median
constexpr double kOptimism = 0.15;          // how much better than predicted a plan may prove
constexpr double kAlike = 0.05;             // in the predicted times of two plans
constexpr double kClearGain = 0.015;        // less than this does not unseat the best plan
constexpr double kClearChange = 1.25;       // in near / wave, to start again
constexpr double kDisturbed = 1.15;         // a time over that of more work
constexpr double kWorthOfBalance = 0.06;    // share of time given for devices that finish together
constexpr double kClosedGap = 0.05;  // between their times, up to which that is given in full
constexpr double kOpenGap = 0.12;    // and from which none of it is

template <class Value>
double median(const std::vector<PhaseTimes>& samples, Value value) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), value);
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double ratio(double measured, double predicted) { return predicted > 0 ? measured / predicted : 1; }

}  // namespace

Balancer::Balancer(std::vector<Option> options, BalancerRules rules)
    : options_(std::move(options)), rules_(rules), measured_(options_.size()) {
  for (int i = 0; i < std::ssize(options_); ++i) {
    if (!options_[i].variant_of &&
        score(options_[i].predicted) < score(options_[current_].predicted)) {
      current_ = i;
    }
  }
}

double Balancer::cost(const PhaseTimes& times) const {
  return cost_of_use(times, rules_.uses_per_setup);
}

double Balancer::score(const PhaseTimes& times) const {
  if (!rules_.overlapping) return cost(times);
  const double gap =
      ratio(std::abs(times.near_ms - times.wave_ms), std::max(times.near_ms, times.wave_ms));
  const double imbalance = std::clamp((gap - kClosedGap) / (kOpenGap - kClosedGap), 0.0, 1.0);
  // Among plans that one device holds up alike, the last term spares the other.
  return cost(times) * (1 + kWorthOfBalance * imbalance) + 1e-3 * (times.near_ms + times.wave_ms);
}

std::optional<PhaseTimes> Balancer::typical() const {
  if (samples_.empty()) return measured_[current_];
  return PhaseTimes{median(samples_, &PhaseTimes::near_ms), median(samples_, &PhaseTimes::wave_ms),
                    median(samples_, &PhaseTimes::wall_ms),
                    median(samples_, &PhaseTimes::setup_ms)};
}

std::optional<Balancer::Verdict> Balancer::observe(const PhaseTimes& times) {
  if (!settled_ && best_) {
    charge(std::max(0.0, cost(times) - cost(measured_[*best_].value())) * rules_.uses_per_setup);
  }
  // A plan's first use touches new memory and loads kernels.
  if (!std::exchange(warm_, true)) return std::nullopt;
  if (samples_.size() == kMostSamples) samples_.erase(samples_.begin());
  samples_.push_back(times);

  if (settled_) {
    watch_for_change();
  } else if (trial_is_conclusive()) {
    return conclude_trial();
  }
  return std::nullopt;
}

bool Balancer::trial_is_conclusive() const {
  const auto count = static_cast<int>(samples_.size());
  if (count < kFewestSamples) return false;
  const auto cost_of = [this](const PhaseTimes& times) { return cost(times); };
  const double middle = median(samples_, cost_of);
  const double spread =
      median(samples_, [&](const PhaseTimes& times) { return std::abs(cost(times) - middle); });
  // A median's standard error is 1.86 median deviations over sqrt(n), and few samples flatter it.
  const double error = 1.86 * spread / std::sqrt(count - 2.5);
  const bool hopeless = best_ && middle - 3 * error > 1.1 * cost(measured_[*best_].value());
  const bool seen_enough = count >= 5 || count * middle > kLongTrialMs;
  return count == kMostSamples || hopeless || (seen_enough && error <= kWantedPrecision * middle);
}

Balancer::Verdict Balancer::conclude_trial() {
  const Verdict verdict{current_, typical().value()};
  measured_[current_] = verdict.times;
  if (rules_.overlapping) discount_disturbed_trials();
  if (!best_) best_ = current_;
  for (int i = 0; i < std::ssize(options_); ++i) {
    if (measured_[i] &&
        score(*measured_[i]) < (1 - kClearGain) * score(measured_[*best_].value())) {
      best_ = i;
    }
  }
  ++trials_;
  // The next trial will lose about as much as this one, and the way back half of that.
  const double trial_ms = lost_ms_ - std::exchange(lost_at_verdict_ms_, lost_ms_);
  const bool affordable = lost_ms_ + (trials_ > 1 ? 1.5 * trial_ms : 0) < rules_.budget_ms;
  const std::optional<int> next = affordable ? most_promising() : std::nullopt;
  settled_ = !next;
  switch_to(next.value_or(best_.value()));
  return verdict;
}

/// A CPU never takes clearly longer for less work, unless something got in its way.
void Balancer::discount_disturbed_trials() {
  const double quick_ms = measured_[current_].value().near_ms;
  for (int i = 0; i < std::ssize(options_); ++i) {
    if (!measured_[i] || measured_[i]->near_ms < kDisturbed * quick_ms ||
        options_[i].predicted.near_ms > options_[current_].predicted.near_ms) {
      continue;
    }
    PhaseTimes& times = *measured_[i];
    times.wall_ms -= std::max(times.near_ms, times.wave_ms) - std::max(quick_ms, times.wave_ms);
    times.near_ms = quick_ms;
  }
}

/// The model's error drifts with the cutoff, so the timings of similar plans count most.
double Balancer::corrected(int option, double PhaseTimes::* part) const {
  const double predicted = options_[option].predicted.*part;
  double factors = 0;
  double weights = 0;
  for (int other = 0; other < std::ssize(options_); ++other) {
    if (!measured_[other]) continue;
    const double expected = options_[other].predicted.*part;
    const double distance = predicted > 0 ? std::log(expected / predicted) : 0;
    const double weight = 1 / (distance * distance + kAlike * kAlike);
    factors += weight * ratio(measured_[other].value().*part, expected);
    weights += weight;
  }
  return weights > 0 ? predicted * factors / weights : predicted;
}

PhaseTimes Balancer::corrected(int option) const {
  const PhaseTimes& seen = measured_[best_.value()].value();
  // A slow FFT size says nothing about its neighbours.
  const double wave_ms =
      options_[option].predicted.wave_ms * ratio(seen.wave_ms, options_[*best_].predicted.wave_ms);
  PhaseTimes times{corrected(option, &PhaseTimes::near_ms), wave_ms, 0,
                   corrected(option, &PhaseTimes::setup_ms)};
  const auto busy = [this](const PhaseTimes& t) {
    return rules_.overlapping ? std::max(t.near_ms, t.wave_ms) : t.near_ms + t.wave_ms;
  };
  times.wall_ms = seen.wall_ms * ratio(busy(times), busy(seen));
  return times;
}

std::optional<int> Balancer::most_promising() const {
  std::optional<int> choice;
  std::optional<int> variant;
  double bar = (1 + kOptimism) * score(measured_[best_.value()].value());
  for (int i = 0; i < std::ssize(options_); ++i) {
    if (measured_[i]) continue;
    if (options_[i].variant_of) {
      if (options_[i].variant_of == best_) variant = i;
    } else if (const double hope = score(corrected(i)); hope < bar && trials_ < kMostTrials) {
      bar = hope;
      choice = i;
    }
  }
  return choice ? choice : variant;
}

void Balancer::stop() {
  rules_.budget_ms = -HUGE_VAL;
  settled_ = true;
  switch_to(best_.value_or(current_));
}

void Balancer::watch_for_change() {
  if (!measured_[current_] || ++since_batch_ < kMostSamples) return;
  since_batch_ = 0;
  const PhaseTimes now = typical().value();
  const PhaseTimes& then = measured_[current_].value();
  const double change = ratio(now.near_ms * then.wave_ms, now.wave_ms * then.near_ms);
  const bool strange = change > kClearChange || change < 1 / kClearChange;
  strange_batches_ = strange ? strange_batches_ + 1 : 0;
  if (strange_batches_ < 2 || lost_ms_ >= rules_.budget_ms) return;

  // The next timing ends a new trial of the present plan, and the search goes on from there.
  std::ranges::fill(measured_, std::nullopt);
  best_.reset();
  settled_ = false;
  trials_ = strange_batches_ = 0;
}

void Balancer::switch_to(int option) {
  since_batch_ = 0;
  if (option == current_) return;
  current_ = option;
  warm_ = false;
  samples_.clear();
}

}  // namespace perrin
