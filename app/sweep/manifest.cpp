#include "app/sweep/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/config/words.hpp"
#include "app/formats.hpp"
#include "app/io/json.hpp"
#include "app/io/new_file.hpp"
#include "app/sweep/stored_json.hpp"

namespace perrin::sweep {

std::vector<std::string> Manifest::keys() const {
  std::vector<std::string> all;
  for (const auto& axis : axes) all.insert(all.end(), axis.begin(), axis.end());
  return all;
}

bool Manifest::is_timed() const {
  return std::ranges::any_of(keys(), [](const std::string& key) {
    const Words path = split(key, '.');
    return path[path[0] == "stages" && path.size() > 2 ? 2 : 0] == "compute";
  });
}

std::string Manifest::label(const PointEntry& point) const {
  std::vector<std::string> pairs = keys();
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] += "=" + point.values[i];
  return pairs.empty() ? "the base" : fmt::format("{}", fmt::join(pairs, ", "));
}

std::string Manifest::label(const PointEntry& point, int replica) const {
  return label(point) + (replicas > 1 ? fmt::format(", replica {}", replica + 1) : "");
}

std::optional<Manifest> read_manifest(const std::filesystem::path& directory) {
  if (!is_taken(directory / kManifestFile)) return std::nullopt;
  Manifest manifest;
  read_stored(directory / kManifestFile, kSweepFormat,
              "start again, with a new seed unless the base has run.seed", [&](const Json& json) {
                json.at("name").get_to(manifest.name);
                json.at("seed").get_to(manifest.seed);
                json.at("axes").get_to(manifest.axes);
                json.at("replicas").get_to(manifest.replicas);
                const std::vector<std::string> keys = manifest.keys();
                for (const Json& point : json.at("points")) {
                  PointEntry& entry = manifest.points.emplace_back();
                  point.at("directory").get_to(entry.directory);
                  point.at("steps").get_to(entry.steps);
                  for (const std::string& key : keys)
                    entry.values.push_back(point.at("values").at(key));
                }
              });
  return manifest;
}

void write_manifest(const std::filesystem::path& directory, const Manifest& manifest) {
  Json json{{"format_version", kSweepFormat},
            {"name", manifest.name},
            {"seed", manifest.seed},
            {"axes", manifest.axes},
            {"replicas", manifest.replicas}};
  const std::vector<std::string> keys = manifest.keys();
  for (const PointEntry& point : manifest.points) {
    Json values = Json::object();
    for (std::size_t i = 0; i < keys.size(); ++i) values[keys[i]] = point.values[i];
    json["points"].push_back(
        {{"values", values}, {"directory", point.directory}, {"steps", point.steps}});
  }
  replace_text(directory / kManifestFile, as_text(json));
}

}  // namespace perrin::sweep
