#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "app/config/config.hpp"

namespace perrin {

/// Roughly, in steps of one particle with hydrodynamics.
double expected_work(const Config& config, double particles);

/// What one run takes while it lasts.
struct Demand {
  double work = 0;
  int threads = 1;
  int card_percent = 0;  ///< of one card
};

struct Resources {
  int cores = 1;
  int cards = 0;
  int most_at_once = std::numeric_limits<int>::max();
};

/// Their indices.
std::vector<std::size_t> longest_first(std::span<const Demand> demands);

/// Calls perform(index, card) for each demand: the longest first, so that all cores finish
/// together, and as many at once as fit. Each must fit alone. An exception stops those that have
/// not begun, and is passed on.
void schedule(std::span<const Demand> demands, const Resources& resources,
              const std::function<void(std::size_t, int)>& perform);

}  // namespace perrin
