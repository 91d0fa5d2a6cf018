#include "app/io/analysis_json.hpp"

#include "app/formats.hpp"
#include "app/io/json.hpp"

namespace perrin {
namespace {

Json describe(const std::optional<Curves>& found, const char* abscissa,
              std::span<const ParticleType> types) {
  if (!found) return nullptr;
  const Curves& curves = *found;
  Json json{{abscissa, curves.x}};
  json.update(as_columns(curves.all));
  json["by_pair"] = Json::array();
  for (const PairCurve& pair : curves.by_pair) {
    Json partial{{"types", Json::array({types[pair.first].name, types[pair.second].name})}};
    partial.update(as_columns(pair.values));
    json["by_pair"].push_back(partial);
  }
  return json;
}

Json describe(const StageAnalysis& stage, std::span<const ParticleType> types) {
  Json msd = as_columns(stage.msd);
  msd["by_type"] = Json::object();
  for (const auto& [type, curve] : stage.msd_by_type) {
    msd["by_type"][types[type].name] = as_columns(curve);
  }
  return {{"frames", stage.frames},
          {"times", {stage.first_time, stage.last_time}},
          {"msd", msd},
          {"pair_distribution", describe(stage.pair_distribution, "r", types)},
          {"structure_factor", describe(stage.structure_factor, "q", types)},
          {"hydrodynamic_function", describe(stage.hydrodynamic_function, "q", types)}};
}

}  // namespace

std::string to_json(std::span<const StageAnalysis> stages, std::span<const ParticleType> types) {
  Json json{{"creator", "perrin analyze"}, {"format_version", kAnalysisFormat}};
  json.update(describe(stages.back(), types));
  for (const StageAnalysis& stage : stages) {
    if (!stage.name.empty()) json["stages"][stage.name] = describe(stage, types);
  }
  return as_text(json);
}

}  // namespace perrin
