#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "app/config/config.hpp"

// What a resumed run's configuration may change.
namespace perrin {

struct StageSettings {
  std::string name;
  std::map<std::string, std::string> values;  ///< by dotted key, with every default filled in
};

std::vector<StageSettings> settings_by_stage(const Config& config);

/// Whether a key has no bearing on the results.
bool may_always_change(std::string_view key);

/// How far a run has got.
struct RunPoint {
  std::size_t stage;
  std::uint64_t step;  ///< from that stage's start
  bool stage_is_complete;
};

/// Gives `config` the seeds and output intervals of the `earlier` run where it has left them open.
/// Throws an InputError that names a key, if it is not that run going on from `reached`.
void reconcile(Config& config, const std::vector<StageSettings>& earlier, RunPoint reached);

/// Whether the same plans would be made.
bool computes_alike(const StageSettings& a, const StageSettings& b);

}  // namespace perrin
