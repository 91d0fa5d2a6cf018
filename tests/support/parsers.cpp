#include "tests/support/parsers.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "app/config/config.hpp"
#include "app/config/potential_table.hpp"
#include "app/config/sweep_file.hpp"
#include "app/config/sweep_values.hpp"
#include "app/config/words.hpp"
#include "app/config/yaml.hpp"
#include "app/io/journal.hpp"
#include "app/io/new_file.hpp"
#include "app/start/xyz.hpp"

namespace perrin {
namespace {

void require(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error("it does not hold that " + property);
}

void require_round_trip(const Config& config) {
  const std::string resolved = to_yaml(config);
  try {
    require(to_yaml(parse_config(resolved)) == resolved, "this resolves to itself:\n" + resolved);
  } catch (const InputError& error) {
    require(false, "this loads:\n" + resolved + error.what());
  }
}

void try_xyz(const std::string& text) {
  std::istringstream stream(text);
  const StartFrame frame = read_xyz(stream, "start.xyz", text.size() % 2 == 0 ? -1 : 0);
  const std::size_t count = frame.positions.size();
  require(count > 0 && frame.species_of.size() == count, "each particle has a species");
  require(frame.radii.empty() || frame.radii.size() == count, "all have radii, or none");
  require(frame.charges.empty() || frame.charges.size() == count, "all have charges, or none");
  for (std::size_t i = 0; i < count; ++i) {
    const auto [x, y, z] = frame.positions[i];
    require(std::isfinite(x) && std::isfinite(y) && std::isfinite(z), "positions are finite");
    require(frame.species_of[i] >= 0 && frame.species_of[i] < std::ssize(frame.species),
            "each species exists");
    if (frame.radii.empty()) continue;
    const auto [smallest, largest] = frame.species[frame.species_of[i]].radii.value();
    require(
        std::isfinite(frame.radii[i]) && smallest <= frame.radii[i] && frame.radii[i] <= largest,
        "a radius is finite, and in the range by which its species is checked");
  }
}

void try_table(const std::string& text) {
  std::istringstream stream(text);
  const std::vector<Knot> knots = read_potential_table(stream, "table.csv");
  require(std::ranges::adjacent_find(knots, std::greater_equal(), &Knot::r) == knots.end(),
          "distances rise");
  for (const Knot& knot : knots) require(std::isfinite(knot.slope), "slopes are finite");
}

bool try_sweep(const std::string& text) {
  const Node tree = parse_yaml(text, {"sweep.yaml", 1});
  const Node* base = tree.find("base");
  if (base != nullptr && base->kind == Node::Kind::kScalar) return false;  // it would open a file
  const sweep::SweepFile file = sweep::read_sweep(tree, "sweep.yaml", {});
  std::size_t runs = file.replicas;
  for (const sweep::Axis& axis : file.axes) {
    require(axis.values.size() == axis.keys.size(), "each key has values");
    runs *= axis.values.at(0).size();
    for (const std::vector<Node>& values : axis.values) {
      require(values.size() == axis.values[0].size(), "keys that move together keep in step");
      sweep::text_of(values.at(0));
    }
  }
  require(runs > 0 && runs <= sweep::kMostRuns, "the runs are within their limit");
  return true;
}

/// The text begins with the file that the journal belongs to.
bool try_journal(const std::string& text) {
  const std::string content = text.substr(0, 16);
  const std::string journal = text.substr(content.size());
  const auto path = std::filesystem::temp_directory_path() / ("perrin" + std::to_string(getpid()));
  const RemoveUnlessKept scratch_file(path);
  const RemoveUnlessKept scratch_journal(journal_of(path));
  std::ofstream(path) << content;
  std::ofstream(journal_of(path)) << journal;

  const bool was_cut = has_cut_write(path);
  complete_cut_write(path);
  std::ifstream file(path);
  const std::string mended(std::istreambuf_iterator<char>{file}, {});
  require(mended.size() == content.size(), "the file keeps its length");
  require((mended != content) == was_cut, "the file changes just if a write was cut");
  require(!has_cut_write(path), "no cut write is left");
  return was_cut;
}

}  // namespace

bool try_parser(std::string_view input) try {
  if (input.empty()) return false;
  const std::string text(input.substr(1));
  switch (input.front()) {
    case 'c':
      require_round_trip(parse_config(text));
      return true;
    case 's':
      require_round_trip(parse_config(
          "{box: open, particles: {types: {a: {radius: 1, count: 2}}}, run: {dt: 1, steps: 1},"
          " stages: [{name: first}, {name: last}]}",
          std::span(&text, 1)));
      return true;
    case 'w':
      return try_sweep(text);
    case 'x':
      try_xyz(text);
      return true;
    case 't':
      try_table(text);
      return true;
    case 'j':
      return try_journal(text);
    default:
      return false;
  }
} catch (const InputError& refusal) {
  require(is_printable_utf8(refusal.what()), std::string("this is one line: ") + refusal.what());
  return false;
}

}  // namespace perrin

// UDUNITS-2's scanner loses a word's copy when it cannot parse a unit.
// NOLINTNEXTLINE(readability-identifier-naming): LeakSanitizer's name
extern "C" const char* __lsan_default_suppressions() { return "leak:libudunits2"; }
