#include "app/sweep/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "app/config/overrides.hpp"
#include "app/config/resumed.hpp"
#include "app/config/sections.hpp"
#include "app/config/sweep_values.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"
#include "app/sweep/hash.hpp"

namespace perrin::sweep {
namespace {

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// The values, as far as any file system and shell take them.
std::string slug_of(const std::vector<std::string>& values) {
  constexpr std::size_t kLongest = 60;
  std::string slug;
  for (const unsigned char c : lower_case(fmt::format("{} ", fmt::join(values, " ")))) {
    if (std::isalnum(c) != 0 || c == '-' || (c == '.' && !slug.empty())) {
      slug += static_cast<char>(c);
    } else if (!slug.empty() && slug.back() != '_') {
      slug += '_';
    }
  }
  return slug.substr(0, kLongest);
}

bool varies(const Manifest& manifest, std::string_view key) {
  return std::ranges::count(manifest.keys(), key) > 0;
}

}  // namespace

Plan::Plan(const SweepFile& file, const std::optional<std::string>& directory) {
  manifest_.name = file.name;
  manifest_.replicas = file.replicas;
  std::size_t points = 1;
  for (const Axis& axis : file.axes) {
    manifest_.axes.push_back(axis.keys);
    points *= axis.values[0].size();
  }
  directory_ = directory ? std::filesystem::path(*directory)
                         : read_output(Field(file.base)["output"], 1).directory;
  const std::optional<Manifest> earlier = read_manifest(directory_);
  manifest_.seed = earlier ? earlier->seed : read_seed(Field(Node{})["seed"]);
  for (std::size_t index = 0; index < points; ++index) add_point(file, index);
  name_points();
  notes_ = file.warnings;
  if (earlier) note_points_left_out(*earlier);
}

void Plan::note_points_left_out(const Manifest& earlier) {
  std::set<std::string> left_out;
  for (const PointEntry& point : earlier.points) {
    if (is_taken(directory_ / point.directory)) left_out.insert(point.directory);
  }
  for (const PointEntry& point : manifest_.points) left_out.erase(point.directory);
  if (left_out.empty()) return;
  notes_.push_back(fmt::format(
      "of the points that sweep {} had here, this one lacks {}, or has other settings for them. "
      "They leave results.csv, and their runs stay in runs/",
      in_quotes(earlier.name), left_out.size()));
}

/// The last axis moves fastest.
void Plan::add_point(const SweepFile& file, std::size_t index) {
  std::vector<std::size_t> places(file.axes.size());
  for (std::size_t axis = places.size(), rest = index; axis-- > 0;) {
    places[axis] = rest % file.axes[axis].values[0].size();
    rest /= file.axes[axis].values[0].size();
  }
  Node tree = file.base;
  PointEntry& entry = manifest_.points.emplace_back();
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    for (std::size_t key = 0; key < file.axes[axis].keys.size(); ++key) {
      const Node& value = file.axes[axis].values[key][places[axis]];
      const std::string text = text_of(value);
      entry.values.push_back(printable(text));
      set_key(tree, file.axes[axis].keys[key], value);
    }
  }
  try {
    const Node* run = tree.find("run");
    if (run == nullptr || (run->kind != Node::Kind::kScalar && run->kind != Node::Kind::kList &&
                           !Field(*run)["seed"].given()))
      set_key(tree, "run.seed",
              {Node::Kind::kScalar, {}, std::to_string(manifest_.seed), {}, tree.origin});
    configs_.push_back(read_config(std::move(tree), file.base_directory, {}, StartFile::kRequired));
    entry.steps = stages_of(configs_.back()).back().run.steps;
  } catch (const InputError& error) {
    throw at_point(index, error);
  }
}

/// A point's directory is named by all that its results depend on.
void Plan::name_points() {
  const bool timed = manifest_.is_timed();
  std::map<std::uint64_t, std::size_t> seen;
  for (std::size_t point = 0; point < configs_.size(); ++point) {
    std::string physics;
    std::string rest;
    for (const auto& [stage, values] : settings_by_stage(configs_[point])) {
      for (const auto& [key, value] : values) {
        const bool counts = !may_always_change(key) || (timed && key.starts_with("compute."));
        (counts ? physics : rest) += fmt::format("{}\n{}={}\n", stage, key, value);
      }
    }
    inputs_.add(configs_[point]);
    if (const auto& file = configs_[point].particles.file)
      physics += std::to_string(inputs_.hash_of(*file));
    PointEntry& entry = manifest_.points[point];
    if (const auto [twin, is_new] = seen.emplace(hash_of_text(physics + rest), point); !is_new) {
      throw InputError(
          fmt::format("the points ({}) and ({}) have the same configuration. Look for a value that "
                      "is listed twice, or a key that "
                      "the stages override; a stage's own key is stages.NAME.KEY.",
                      manifest_.label(manifest_.points[twin->second]), manifest_.label(entry)));
    }
    entry.directory = fmt::format("runs/{}{:012x}", slug_of(entry.values),
                                  hash_of_text(identity_of(point) + physics) >> 16U);
  }
}

std::string Plan::identity_of(std::size_t point) const {
  std::vector<std::string> pairs = manifest_.keys();
  for (std::size_t i = 0; i < pairs.size(); ++i)
    pairs[i] += "=" + lower_case(manifest_.points[point].values[i]);
  std::ranges::sort(pairs);
  return fmt::format("{}\n", fmt::join(pairs, "\n"));
}

std::vector<Task> Plan::missing() const {
  std::vector<Task> tasks;
  for (std::size_t point = 0; point < configs_.size(); ++point) {
    for (int replica = 0; replica < manifest_.replicas; ++replica) {
      if (!is_taken(directory_ / name_of({point, replica}) / kSummaryFile))
        tasks.push_back({point, replica});
    }
  }
  return tasks;
}

Config Plan::config_of(Task task) const {
  Config config = configs_[task.point];
  const bool keeps_seed = task.replica == 0 && varies(manifest_, "run.seed");
  const std::string purpose = identity_of(task.point) + std::to_string(task.replica);
  change_throughout(config, [&](Config& each) {
    if (!keeps_seed) each.run.seed = hash_of_text(purpose, each.run.seed) % (kLargestDrawnSeed + 1);
    each.output.directory = directory_ / name_of(task);
  });
  return config;
}

InputError Plan::at_point(std::size_t point, const InputError& error) const {
  if (manifest_.axes.empty()) return error;
  return InputError(
      fmt::format("{} (at {})", error.what(), manifest_.label(manifest_.points[point])));
}

}  // namespace perrin::sweep
