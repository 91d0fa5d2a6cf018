#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

#include "app/analysis/estimate.hpp"
#include "app/analysis/msd.hpp"

// What the JSON files have in common.
namespace perrin {

using Json = nlohmann::ordered_json;

inline Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

/// The lists `value` and `error`.
Json as_columns(std::span<const Estimate> estimates);
/// The lists `time`, `value` and `error`.
Json as_columns(std::span<const MsdPoint> curve);

/// Indented, but with each list of numbers on one line.
std::string as_text(const Json& json);

}  // namespace perrin
