#include "app/config/sweep_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/config/number.hpp"
#include "app/config/overrides.hpp"
#include "app/config/sections.hpp"
#include "app/config/stages.hpp"
#include "app/config/sweep_values.hpp"
#include "app/config/yaml.hpp"
#include "app/formats.hpp"

namespace perrin::sweep {
namespace {

/// Whether setting one would undo the other.
bool overlap(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return b.starts_with(a) && (a.size() == b.size() || b[a.size()] == '.');
}

void add_key(std::vector<Axis>& axes, const Field& field, const Node& node,
             std::size_t& spare_bytes) {
  if (overlap(node.name, "output.directory") && node.name != "output")
    field.fail("cannot be varied; each run gets a directory inside the sweep's");
  for (const Axis& earlier : axes) {
    for (const std::string& key : earlier.keys) {
      if (overlap(key, node.name) && key.size() >= node.name.size())
        field.fail(fmt::format(
            "would replace {}, which is varied above; put it first, or remove one", key));
    }
  }
  Axis& axis = axes.back();
  axis.keys.push_back(node.name);
  axis.values.push_back(read_values(field, node, spare_bytes));
  if (axis.values.back().size() != axis.values.front().size()) {
    field.fail(fmt::format("has {} values and {} has {}; keys that move together need equally many",
                           axis.values.back().size(), axis.keys.front(),
                           axis.values.front().size()));
  }
}

std::vector<Axis> read_axes(const Field& vary, const Node* node) {
  std::vector<Axis> axes;
  std::size_t spare_bytes = kLargestTreeBytes;
  for (const Field& entry : vary.entries()) {
    const Node& written = *node->find(entry.name());
    if (entry.name() != "together") {
      axes.emplace_back();
      add_key(axes, entry, written, spare_bytes);
      continue;
    }
    for (std::size_t index = 0; const Field& group : entry.items()) {
      const Node& keys = entry.is_list() ? written.children[index++] : written;
      if (keys.kind != Node::Kind::kMap || group.entries().size() < 2)
        group.fail_expecting("two or more dotted keys, each with its values");
      axes.emplace_back();
      for (const Field& key : group.entries())
        add_key(axes, key, *keys.find(key.name()), spare_bytes);
    }
  }
  return axes;
}

SlurmSettings read_slurm(const Field& slurm) {
  constexpr std::uint64_t kMostCpus = 4096;
  slurm.allow_keys({"partition", "account", "time", "cpus", "gpus", "gpu_type", "options"});
  SlurmSettings settings;
  for (const std::string_view key : {"partition", "account"}) {
    if (slurm[key].given())
      settings.options.push_back(fmt::format("--{}={}", key, slurm[key].text("its name")));
  }
  if (const Field time = slurm["time"]; time.given()) {
    const std::string& text = time.text("a time limit, such as 4 h or 04:00:00");
    settings.options.push_back(parse_quantity(trimmed(text))
                                   ? fmt::format("--time={:.0f}", std::ceil(time.duration() / 60))
                                   : "--time=" + text);
  }
  if (slurm["cpus"].given()) settings.cpus = static_cast<int>(slurm["cpus"].whole(1, kMostCpus));
  if (slurm["gpus"].given()) settings.gpus = static_cast<int>(slurm["gpus"].whole(0, kMostGpus));
  if (slurm["gpu_type"].given())
    settings.gpu_type = slurm["gpu_type"].text("its name, such as h100");
  if (!slurm["options"].given()) return settings;
  for (const Field& option : slurm["options"].items()) {
    constexpr std::string_view kExpected = "an option of sbatch in its long form, such as --mem=4G";
    if (!option.text(kExpected).starts_with("--")) option.fail_expecting(kExpected);
    for (const char* own : {"--gres=gpu", "--gpus", "--cpus-per-task"}) {
      if (option.text(kExpected).starts_with(own))
        option.fail("the runs would not know of these; give slurm.cpus, gpus or gpu_type");
    }
    settings.options.push_back(option.text(kExpected));
  }
  return settings;
}

void read_base(const Node& tree, const std::filesystem::path& directory, SweepFile& sweep) {
  const Node* written = tree.find("base");
  if (written != nullptr && written->kind == Node::Kind::kMap) {
    sweep.base = *written;
    sweep.base_directory = directory;
    return;
  }
  const std::filesystem::path file =
      Field(tree)["base"].file(directory, "a configuration file, or a configuration");
  sweep.base = read_yaml_file(file);
  sweep.base_directory = file.parent_path();
  if (sweep.base.kind != Node::Kind::kMap) Field(sweep.base).fail_expecting("a configuration");
}

/// Returns its keys.
std::vector<std::string> apply_set(const Field& set, const Node* node, Node& base) {
  std::vector<std::string> keys;
  if (node == nullptr) return keys;
  static_cast<void>(set.entries());  // only to check them, since nulls count here
  for (const Node& change : node->children) {
    // It would replace the whole section, where a stage of the same look merges.
    if (change.kind == Node::Kind::kMap && !change.children.empty() && change.name != "box" &&
        change.name.find('.') == std::string::npos) {
      set[change.name].fail(fmt::format("write the whole key with dots, as in {}.{}", change.name,
                                        change.children[0].name));
    }
    override_key(base, change.name, change);
    keys.push_back(change.name);
  }
  return keys;
}

void refuse_overrides_of(const std::vector<Axis>& axes, std::span<const std::string> overrides) {
  for (const std::string& assignment : overrides) {
    const std::string_view key = trimmed(split(assignment, '=')[0]);
    for (const Axis& axis : axes) {
      for (const std::string& varied : axis.keys) {
        if ((overlap(key, varied) && key.size() >= varied.size()) ||
            (key.starts_with("box.") && varied.starts_with("box.")))
          fail_at({"--set " + assignment}, "",
                  fmt::format("the sweep varies {}; change its values there", varied));
      }
    }
  }
}

}  // namespace

SweepFile read_sweep(const Node& tree, const std::filesystem::path& file,
                     std::span<const std::string> overrides) {
  const Field root(tree);
  require_format(root, kSweepFormat);
  if (!root["base"].given() && root["particles"].given()) {
    fail_at({file.string()}, "",
            "this describes one run; use `perrin run`, or name it as the base of a sweep");
  }
  root.allow_keys({"format_version", "base", "set", "vary", "replicas", "at_once", "slurm"});
  SweepFile sweep;
  sweep.name = escaped(file.stem().string());
  read_base(tree, file.parent_path(), sweep);
  std::vector<std::string> keys = apply_set(root["set"], tree.find("set"), sweep.base);
  apply_overrides(sweep.base, overrides);
  sweep.axes = read_axes(root["vary"], tree.find("vary"));
  refuse_overrides_of(sweep.axes, overrides);
  for (const Axis& axis : sweep.axes) keys.insert(keys.end(), axis.keys.begin(), axis.keys.end());
  keys.insert(keys.end(), overrides.begin(), overrides.end());
  sweep.warnings = overrides_hidden_by_stages(sweep.base, keys, "the sweep's");
  if (root["replicas"].given())
    sweep.replicas = static_cast<int>(root["replicas"].whole(1, kMostRuns));
  if (root["at_once"].pinned())
    sweep.at_once = static_cast<int>(root["at_once"].whole(1, kMostRuns));
  sweep.slurm = read_slurm(root["slurm"]);

  double runs = sweep.replicas;
  for (const Axis& axis : sweep.axes) runs *= static_cast<double>(axis.values[0].size());
  if (runs > kMostRuns) {
    root["vary"].fail(
        fmt::format("this makes {:.6g} runs, and a sweep may have {}; split it", runs, kMostRuns));
  }
  return sweep;
}

}  // namespace perrin::sweep
