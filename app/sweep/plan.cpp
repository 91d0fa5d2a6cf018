#include "app/sweep/plan.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>

#include "app/config/overrides.hpp"
#include "app/config/resumed.hpp"
#include "app/config/sections.hpp"
#include "app/config/sweep_values.hpp"
#include "app/io/new_file.hpp"
#include "app/io/run_directory.hpp"

namespace perrin::sweep {
namespace {

// Stored sweeps are found by these hashes, so what goes into them is part of the format.
std::uint64_t hash_of(std::string_view text, std::uint64_t so_far = 0) {
  return XXH64(text.data(), text.size(), so_far);
}

std::uint64_t hash_of_file(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string piece(std::size_t{1} << 20U, '\0');
  std::uint64_t hash = 0;
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0)
    hash = hash_of({piece.data(), static_cast<std::size_t>(stream.gcount())}, hash);
  return hash;
}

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
      entry.values.push_back(is_printable_utf8(text) ? text : escaped(text));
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
  } catch (const InputError& error) {
    throw at_point(index, error);
  }
}

/// A point's directory is named by all that its results depend on.
void Plan::name_points() {
  std::map<std::filesystem::path, std::uint64_t> start_files;
  std::map<std::uint64_t, std::size_t> seen;
  for (std::size_t point = 0; point < configs_.size(); ++point) {
    std::string physics;
    std::string rest;
    for (const auto& [stage, values] : settings_by_stage(configs_[point])) {
      for (const auto& [key, value] : values)
        (may_always_change(key) ? rest : physics) += fmt::format("{}\n{}={}\n", stage, key, value);
    }
    if (const auto& file = configs_[point].particles.file) {
      if (!start_files.contains(*file)) start_files[*file] = hash_of_file(*file);
      physics += std::to_string(start_files[*file]);
    }
    PointEntry& entry = manifest_.points[point];
    if (const auto [twin, is_new] = seen.emplace(hash_of(physics + rest), point); !is_new) {
      throw InputError(
          fmt::format("the points ({}) and ({}) have the same configuration. Look for a value that "
                      "is listed twice, or a key that "
                      "the stages override; a stage's own key is stages.NAME.KEY.",
                      manifest_.label(manifest_.points[twin->second]), manifest_.label(entry)));
    }
    entry.directory = fmt::format("runs/{}{:012x}", slug_of(entry.values),
                                  hash_of(identity_of(point) + physics) >> 16U);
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
    if (!keeps_seed) each.run.seed = hash_of(purpose, each.run.seed) % (kLargestDrawnSeed + 1);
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
