#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "app/analysis/observables.hpp"
#include "app/analysis/transport.hpp"
#include "core/mobility/report.hpp"
#include "core/mobility/scan.hpp"

namespace perrin {

/// What a run or a benchmark found.
struct Summary {
  std::size_t particles = 0;
  std::uint64_t steps = 0;
  std::uint64_t seed = 0;
  double ms_per_step = 0;
  std::optional<double> ms_per_product;  ///< of a benchmark
  std::optional<double> ms_per_coulomb_product;
  std::optional<double> gpu_joules_per_step;
  EngineReport engine;
  std::optional<Diffusion> diffusion;  ///< of a run
  std::vector<Average> averages = {};  ///< likewise
  std::optional<Scan> scan;
  bool has_units = false;
  bool sheared = false;
  std::string stage_name = {};
};

std::string to_json(const Summary& summary);

struct StageJson {
  std::string name;  ///< empty in a run without stages
  std::string text;
};

/// That of the last stage, with all of them under `stages`.
std::string summary_of_run(std::span<const StageJson> stages);

}  // namespace perrin
