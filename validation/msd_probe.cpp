#include "validation/msd_probe.hpp"

#include <fmt/core.h>

#include <utility>

namespace perrin::validation {

std::string Slope::name() const {
  return from == 0 ? fmt::format("MSD/6t at t = {}", to)
                   : fmt::format("D from t = {} to {}", from, to);
}

MsdProbe::MsdProbe(double interval, std::vector<Slope> slopes)
    : interval_(interval), slopes_(std::move(slopes)) {
  for (const Slope& slope : slopes_) longest_lag_ = std::max(longest_lag_, frames_in(slope.to));
}

std::size_t MsdProbe::frames_in(double time) const { return std::lround(time / interval_); }

/// How much the last interval added to the mean square of a displacement that was `lag` frames old.
double MsdProbe::growth_at(std::size_t lag) const {
  const std::vector<Vec3d>& now = history_[0];
  const std::vector<Vec3d>& before = history_[1];
  const std::vector<Vec3d>& origin = history_[1 + lag];
  double sum = 0;
  for (std::size_t i = 0; i < now.size(); ++i) {
    sum += dot(now[i] - before[i], now[i] + before[i] - 2.0 * origin[i]);
  }
  return sum / static_cast<double>(now.size());
}

void MsdProbe::operator()(const Frame& frame, Samples& samples) {
  history_.emplace_front(frame.positions.begin(), frame.positions.end());
  if (history_.size() == 1) return;
  if (history_.size() > longest_lag_ + 1) history_.pop_back();
  samples[kEnergy].push_back(frame.potential_energy / static_cast<double>(frame.positions.size()));

  std::vector<double> msd{0};  // by lag
  for (std::size_t lag = 0; lag + 1 < history_.size(); ++lag) {
    msd.push_back(msd.back() + growth_at(lag));
  }
  for (const Slope& slope : slopes_) {
    if (frames_in(slope.to) >= msd.size()) continue;
    const double rise = msd[frames_in(slope.to)] - msd[frames_in(slope.from)];
    samples[slope.name()].push_back(rise / (6 * (slope.to - slope.from)));
  }
}

}  // namespace perrin::validation
