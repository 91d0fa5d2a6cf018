#pragma once

#include <span>
#include <string>
#include <string_view>

#include "app/analysis/stage_analysis.hpp"
#include "core/dynamics/system.hpp"

namespace perrin {

/// How the text starts, by which an earlier analysis is told from any other file.
inline constexpr std::string_view kAnalysisOpening = "{\n  \"creator\": \"perrin analyze\"";

/// The top level describes the last of the stages, of which there must be one.
std::string to_json(std::span<const StageAnalysis> stages, std::span<const ParticleType> types);

}  // namespace perrin
