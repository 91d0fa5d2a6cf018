#include "app/io/summary.hpp"

#include "app/config/choices.hpp"
#include "app/config/units.hpp"
#include "app/formats.hpp"
#include "app/io/json.hpp"

namespace perrin {
namespace {

Json describe(const EwaldPlan& plan, const std::optional<PhaseTimes>& times) {
  return {{"cutoff", plan.cutoff},
          {"shape", plan.shape},
          {"mesh", {plan.mesh.x, plan.mesh.y, plan.mesh.z}},
          {"order", plan.order},
          {"interpolation", choice_name(kInterpolationChoices, plan.interpolation)},
          {"columns_at_once", plan.columns_at_once},
          {"skin", plan.skin},
          {"near_ms", times ? Json(times->near_ms) : Json()},
          {"wave_ms", times ? Json(times->wave_ms) : Json()},
          {"wall_ms", times ? Json(times->wall_ms) : Json()},
          {"setup_ms", times ? Json(times->setup_ms) : Json()}};
}

Json describe(const PlanReport& report) {
  Json json = describe(report.plan, report.times);
  json["trials"] = Json::array();
  for (const PlanTrial& trial : report.trials)
    json["trials"].push_back(describe(trial.plan, trial.times));
  return json;
}

Json describe(const std::vector<ScanPoint>& points) {
  Json list = Json::array();
  for (const ScanPoint& point : points) {
    Json json = describe(point.plan, point.times);
    json["lanczos_steps"] = point.lanczos_steps;
    json["predicted_ms"] = point.predicted_ms;
    for (int stage = 0; stage < kStageCount; ++stage) {
      json["stages_ms"][std::string(kStageNames[stage])] = point.stages.ms[stage];
    }
    json["mobility_error"] = point.error;
    json["memory_mib"] = point.bytes / (1 << 20);
    list.push_back(json);
  }
  return list;
}

Json describe(const DiffusionCoefficient& coefficient) {
  return {{"value", coefficient.value},
          {"error", or_null(coefficient.error)},
          {"corrected", coefficient.corrected}};
}

Json describe_long_time(const Transport& transport) {
  if (!transport.long_time) {
    return {{"value", nullptr},
            {"error", nullptr},
            {"corrected", nullptr},
            {"note", transport.why_no_long_time}};
  }
  Json json = describe(*transport.long_time);
  json["lags"] = {transport.long_time->from, transport.long_time->to};
  return json;
}

Json describe_transport(const Transport& transport) {
  return {{"short_time", describe(transport.short_time)},
          {"long_time", describe_long_time(transport)},
          {"velocity", as_columns(transport.velocity)},
          {"msd", as_columns(transport.msd)}};
}

Json describe(const Diffusion& diffusion) {
  Json json = describe_transport(diffusion);
  for (const TypeTransport& type : diffusion.by_type) {
    json["by_type"][type.name] = describe_transport(type);
  }
  return json;
}

Json describe(const Summary& summary) {
  const EngineReport& engine = summary.engine;
  Json json{{"format_version", kSummaryFormat},
            {"particles", summary.particles},
            {"steps", summary.steps},
            {"seed", summary.seed},
            {"placement", choice_name(kPlacementChoices, engine.placement)},
            {"precision", choice_name(kPrecisionChoices, engine.precision)},
            {"ms_per_step", summary.ms_per_step}};
  if (summary.has_units)
    json["units"] = {{"length", kLength.unit}, {"time", kTime.unit}, {"energy", kEnergy.unit}};
  if (summary.ms_per_product) json["ms_per_product"] = *summary.ms_per_product;
  if (summary.ms_per_coulomb_product)
    json["ms_per_coulomb_product"] = *summary.ms_per_coulomb_product;
  json["mobility_error"] = or_null(engine.mobility_error);
  if (engine.electrostatic_error) json["electrostatic_error"] = *engine.electrostatic_error;
  json["gpu_memory_mib"] = static_cast<double>(engine.gpu_memory_bytes) / (1 << 20);
  json["gpu_joules_per_step"] = or_null(summary.gpu_joules_per_step);
  json["tuning_ms"] = engine.tuning_ms;
  json["plans"] = Json::object();
  if (engine.product) json["plans"]["product"] = describe(*engine.product);
  if (engine.block) json["plans"]["block"] = describe(*engine.block);
  if (engine.electrostatics) json["plans"]["electrostatics"] = describe(*engine.electrostatics);
  if (summary.diffusion) json["diffusion"] = describe(*summary.diffusion);
  for (const Average& average : summary.averages) {
    json["averages"][average.name] = {{"value", average.value}, {"error", or_null(average.error)}};
  }
  if (summary.scan) {
    json["scan"] = {{"product", describe(summary.scan->product)},
                    {"block", describe(summary.scan->block)}};
  }
  return json;
}

}  // namespace

std::string to_json(const Summary& summary) { return as_text(describe(summary)); }

std::string summary_of_run(std::span<const StageJson> stages) {
  Json json = Json::parse(stages.back().text);
  for (const auto& [name, text] : stages) {
    if (!name.empty()) json["stages"][name] = Json::parse(text);
  }
  return as_text(json);
}

}  // namespace perrin
