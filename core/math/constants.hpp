#pragma once

#include <numbers>

namespace perrin {

inline constexpr double kTwoPi = 2 * std::numbers::pi;

}  // namespace perrin
