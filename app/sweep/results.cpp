#include "app/sweep/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "app/io/csv.hpp"
#include "app/io/derived_file.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "app/sweep/stored_json.hpp"

namespace perrin::sweep {
namespace {

using Readings = std::vector<std::pair<std::string, std::optional<Estimate>>>;

std::optional<Estimate> estimate_of(const Json& value, const Json& error) {
  if (value.is_null()) return std::nullopt;
  return Estimate{value.get<double>(),
                  error.is_null() ? std::nullopt : std::optional(error.get<double>())};
}

void add_transport(const Json& transport, const std::string& suffix, Readings& readings) {
  for (const std::string kind : {"short_time", "long_time"}) {
    const Json& found = transport.at(kind);
    const auto in_box = estimate_of(found.at("value"), found.at("error"));
    auto corrected = estimate_of(found.at("corrected"), found.at("error"));
    // One correction is a term, and the other a factor.
    if (kind == "long_time" && corrected && corrected->error && in_box->value != 0)
      *corrected->error *= corrected->value / in_box->value;
    readings.emplace_back(fmt::format("{}_diffusion{}", kind, suffix), in_box);
    readings.emplace_back(fmt::format("{}_diffusion_corrected{}", kind, suffix), corrected);
  }
  const Json& velocity = transport.at("velocity");
  for (int axis = 0; axis < 3; ++axis) {
    readings.emplace_back(
        fmt::format("velocity_{}{}", "xyz"[axis], suffix),
        estimate_of(velocity.at("value").at(axis), velocity.at("error").at(axis)));
  }
}

struct Replica {
  std::uint64_t steps = 0;
  Readings readings;
};

Replica read_summary(const std::filesystem::path& path, bool timed) {
  Replica replica;
  Readings& readings = replica.readings;
  read_stored(path, kSummaryFormat, "have it made again", [&](const Json& summary) {
    summary.at("steps").get_to(replica.steps);
    const Json& diffusion = summary.at("diffusion");
    add_transport(diffusion, "", readings);
    for (const auto& [type, transport] : diffusion.at("by_type").items()) {
      if (diffusion.at("by_type").size() > 1) add_transport(transport, "." + type, readings);
    }
    const Json averages = summary.value("averages", Json::object());
    for (const auto& [name, mean] : averages.items())
      readings.emplace_back(name, estimate_of(mean.at("value"), mean.at("error")));
    if (timed) readings.emplace_back("ms_per_step", estimate_of(summary.at("ms_per_step"), {}));
  });
  return replica;
}

/// A lone replica has only its own error to go by.
Estimate mean_of(const std::vector<Estimate>& replicas) {
  if (replicas.size() == 1) return replicas[0];
  const auto count = static_cast<double>(replicas.size());
  double mean = 0;
  double squares = 0;
  for (const Estimate& each : replicas) mean += each.value / count;
  for (const Estimate& each : replicas) squares += std::pow(each.value - mean, 2);
  return {mean, std::sqrt(squares / (count - 1) / count)};
}

void add_point(const std::filesystem::path& directory, const Manifest& manifest,
               const PointEntry& point, Results& results) {
  PointResults& found = results.points.emplace_back();
  std::map<std::string, std::vector<Estimate>> samples;
  for (int replica = 0; replica < manifest.replicas; ++replica) {
    const std::filesystem::path run = directory / run_name(point, replica);
    if (!is_taken(run / kSummaryFile)) {
      if (std::string reason; std::getline(std::ifstream(run.string() + kFailureSuffix), reason))
        results.failures.push_back({manifest.label(point, replica), reason});
      continue;
    }
    const auto [steps, readings] = read_summary(run / kSummaryFile, manifest.is_timed());
    if (steps != point.steps) {
      results.failures.push_back(
          {manifest.label(point, replica),
           fmt::format("it was resumed to {} steps, not the point's {}, so it is left out. Move {} "
                       "elsewhere to have it run again",
                       steps, point.steps, run.string())});
      continue;
    }
    ++found.replicas;
    for (const auto& [name, estimate] : readings) {
      if (std::ranges::count(results.names, name) == 0) results.names.push_back(name);
      if (estimate) samples[name].push_back(*estimate);
    }
  }
  // A mean over only those replicas that gave a value would be biased.
  for (const auto& [name, estimates] : samples) {
    if (std::ssize(estimates) == found.replicas) found.means[name] = mean_of(estimates);
  }
  results.complete += found.replicas;
  results.runs += manifest.replicas;
}

std::string as_csv(const Manifest& manifest, const Results& results) {
  std::string text;
  for (const std::string& key : manifest.keys()) text += as_cell(key) + ",";
  text += "replicas,";
  for (const std::string& name : results.names)
    text += as_cell(name) + "," + as_cell(name + "_error") + ",";
  text += "format_version\n";
  for (std::size_t i = 0; i < results.points.size(); ++i) {
    const auto& [replicas, means] = results.points[i];
    for (const std::string& value : manifest.points[i].values) text += as_cell(value) + ",";
    text += fmt::format("{},", replicas);
    for (const std::string& name : results.names) {
      const auto mean = means.find(name);
      text += mean != means.end() ? fmt::format("{},", mean->second.value) : ",";
      text +=
          mean != means.end() && mean->second.error ? fmt::format("{},", *mean->second.error) : ",";
    }
    text += fmt::format("{}\n", kSweepFormat);
  }
  return text;
}

}  // namespace

Results collect(const std::filesystem::path& directory, const Manifest& manifest) {
  Results results;
  for (const PointEntry& point : manifest.points) add_point(directory, manifest, point, results);
  DerivedFile(directory / kResultsFile, "").write(as_csv(manifest, results));
  return results;
}

}  // namespace perrin::sweep
